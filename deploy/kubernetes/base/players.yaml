apiVersion: batch/v1
kind: Job
metadata:
  name: player-1
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/component: player
    spec:
      containers:
        - name: main
          image: sparring
          args: [play, fsp, --seat=1, "--connect=server:7727", --patience=10m]
          env:
            - name: SPARRING_TOKEN
              valueFrom:
                secretKeyRef: {name: tokens, key: SPARRING_TOKEN_1}
          resources:
            requests: {cpu: "1", memory: 512Mi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: player-2
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/component: player
    spec:
      containers:
        - name: main
          image: sparring
          args: [play, fsp, --seat=2, "--connect=server:7727", --patience=10m]
          env:
            - name: SPARRING_TOKEN
              valueFrom:
                secretKeyRef: {name: tokens, key: SPARRING_TOKEN_2}
          resources:
            requests: {cpu: "1", memory: 512Mi}
