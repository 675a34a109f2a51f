apiVersion: v2
name: runtimefit
description: An admission webhook that keeps pods on the nodes that can run them, and rejects RuntimeClasses and PinnedImageSets that cannot work
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.29.0-0'
keywords: [admission, webhook, runtimeclass, scheduling, arm64, karpenter, windows, openshift]
