# A Karpenter pool of Arm nodes. The taint keeps every pod off them until it is known to run there.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: graviton
spec:
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [arm64] }
      taints:
        - { key: kubernetes.io/arch, value: arm64, effect: NoSchedule }
