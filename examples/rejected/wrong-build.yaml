apiVersion: v1
kind: Pod
metadata:
  name: wrong-build
spec:
  runtimeClassName: windows-2019
  nodeSelector:
    node.kubernetes.io/windows-build: 10.0.20348
  containers:
    - name: app
      image: registry.example.com/shop/billing:7
