apiVersion: machineconfiguration.openshift.io/v1
kind: PinnedImageSet
metadata:
  name: base
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  pinnedImages:
    - name: registry.example.com/shop/api@sha256:7d1f3c0b9a6e45d28c47f0a1b35e9d6c2f8a4b70e19c53d6a8f2b4c7e0d91a35
