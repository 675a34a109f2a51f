# Its pods get an affinity that excludes the nodes whose Windows build is older than the Hyper-V guest's.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          runtimeClassName: windows-2022-hyperv
          restartPolicy: Never
          containers:
            - name: report
              image: registry.example.com/shop/report:1.0
