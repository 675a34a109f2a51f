# Kubernetes alone accepts this. It is denied where nodes report runhcs-wcow-process.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: windows-typo
handler: runhcs-wcow-proces
