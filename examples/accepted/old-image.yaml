# Accepted with a warning: the tag names a release that the class cannot run.
apiVersion: v1
kind: Pod
metadata:
  name: old-image
spec:
  runtimeClassName: windows-2022
  containers:
    - name: app
      image: registry.example.com/shop/billing:7-ltsc2019
