apiVersion: v1
kind: Node
metadata:
  name: linux-1
  labels:
    kubernetes.io/hostname: linux-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    node-role.kubernetes.io/worker: ''
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110', ephemeral-storage: 100Gi }
  conditions: [{ type: Ready, status: 'True' }]
  runtimeHandlers: [{ name: runc }, { name: runsc }]
---
apiVersion: v1
kind: Node
metadata:
  name: linux-2
  labels:
    kubernetes.io/hostname: linux-2
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    node-role.kubernetes.io/worker: ''
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110', ephemeral-storage: 100Gi }
  conditions: [{ type: Ready, status: 'True' }]
  runtimeHandlers: [{ name: runc }, { name: runsc }]
---
apiVersion: v1
kind: Node
metadata:
  name: win2019-1
  labels:
    kubernetes.io/hostname: win2019-1
    kubernetes.io/os: windows
    kubernetes.io/arch: amd64
    node.kubernetes.io/windows-build: 10.0.17763
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110', ephemeral-storage: 100Gi }
  conditions: [{ type: Ready, status: 'True' }]
  runtimeHandlers: [{ name: runhcs-wcow-process }]
---
apiVersion: v1
kind: Node
metadata:
  name: win2022-1
  labels:
    kubernetes.io/hostname: win2022-1
    kubernetes.io/os: windows
    kubernetes.io/arch: amd64
    node.kubernetes.io/windows-build: 10.0.20348
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110', ephemeral-storage: 100Gi }
  conditions: [{ type: Ready, status: 'True' }]
  runtimeHandlers: [{ name: runhcs-wcow-process }, { name: runhcs-wcow-hypervisor }]
---
apiVersion: v1
kind: Node
metadata:
  name: win2022-2
  labels:
    kubernetes.io/hostname: win2022-2
    kubernetes.io/os: windows
    kubernetes.io/arch: amd64
    node.kubernetes.io/windows-build: 10.0.20348
status:
  allocatable: { cpu: '8', memory: 32Gi, pods: '110', ephemeral-storage: 100Gi }
  conditions: [{ type: Ready, status: 'True' }]
  runtimeHandlers: [{ name: runhcs-wcow-process }, { name: runhcs-wcow-hypervisor }]
