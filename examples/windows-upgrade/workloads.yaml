# A Linux workload.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: api
          image: registry.example.com/shop/api:3
---
# Its image is built for 2019 and 2022, and it takes any Windows node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      nodeSelector:
        kubernetes.io/os: windows
      containers:
        - name: web
          image: registry.example.com/shop/web:5
---
# Its image is built for 2019 and 2022, but it selects 2019.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: shop
spec:
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      nodeSelector:
        kubernetes.io/os: windows
        node.kubernetes.io/windows-build: 10.0.17763
      containers:
        - name: orders
          image: registry.example.com/shop/orders:2
---
# Its image is built only for 2019.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  namespace: shop
spec:
  selector:
    matchLabels: { app: billing }
  template:
    metadata:
      labels: { app: billing }
    spec:
      nodeSelector:
        kubernetes.io/os: windows
      containers:
        - name: billing
          image: registry.example.com/shop/billing:7-ltsc2019
