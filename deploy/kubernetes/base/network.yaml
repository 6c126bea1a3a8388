apiVersion: v1
kind: Service
metadata:
  name: server
spec:
  # Headless: the name resolves to the pod itself, with no proxy in the way of each tick.
  clusterIP: None
  selector:
    app.kubernetes.io/name: sparring
    app.kubernetes.io/component: server
  ports:
    - {name: grpc, port: 7727}
---
# The traffic is plain text, so only the pods of this match may reach the server.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: server
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: sparring
      app.kubernetes.io/component: server
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: sparring
      ports:
        - port: 7727
