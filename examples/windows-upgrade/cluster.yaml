# A small cluster that still runs Windows Server 2019, for docs/guides/windows-upgrade.md.
apiVersion: v1
kind: Node
metadata:
  name: linux-1
  labels:
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110' }
---
apiVersion: v1
kind: Node
metadata:
  name: win2019-1
  labels:
    kubernetes.io/os: windows
    kubernetes.io/arch: amd64
    node.kubernetes.io/windows-build: 10.0.17763
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110' }
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: windows-2019
handler: runhcs-wcow-process
scheduling:
  nodeSelector:
    kubernetes.io/os: windows
    node.kubernetes.io/windows-build: 10.0.17763
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
