# This class has no scheduling block. Its name suggests the build, and the cluster has nodes of that build.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: windows-2022
handler: runhcs-wcow-process
---
# The annotation declares the build, so that a pod which selects another is denied.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: windows-2019
  annotations:
    runtimefit.dev/windows-build: ltsc2019
handler: runhcs-wcow-process
---
# This class runs a Server 2022 guest under Hyper-V, on any node that is at least as new.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: windows-2022-hyperv
handler: runhcs-wcow-hypervisor
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: gvisor
handler: runsc
scheduling:
  nodeSelector:
    kubernetes.io/os: linux
