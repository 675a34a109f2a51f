# Its pods get an affinity that shuts out hosts older than the guest.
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
