apiVersion: v2
name: runtimefit
description: An admission webhook that checks RuntimeClasses and PinnedImageSets, and keeps pods off nodes that cannot run them
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0'
keywords: [admission, webhook, runtimeclass, windows, openshift]
