# Its pods get the OS and build selectors. The Deployment itself is never changed.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      runtimeClassName: windows-2022
      containers:
        - name: web
          image: registry.example.com/shop/web:3.1
