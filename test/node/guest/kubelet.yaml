apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# An emulated processor is slow.
runtimeRequestTimeout: 15m
# No DNS server runs. With an address for one, the kubelet does not raise an event about that for every pod.
clusterDNS: [10.96.0.10]
# Only the test's network namespace can reach the kubelet.
authorization:
  mode: AlwaysAllow
authentication:
  webhook:
    enabled: false
  anonymous:
    enabled: true
