apiVersion: machineconfiguration.openshift.io/v1
kind: PinnedImageSet
metadata:
  name: edge
  labels:
    machineconfiguration.openshift.io/role: worker
spec:
  pinnedImages:
    - name: quay.io/acme/app:1.4
