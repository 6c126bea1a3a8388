apiVersion: batch/v1
kind: Job
metadata:
  name: server
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
    spec:
      # Time for a last checkpoint.
      terminationGracePeriodSeconds: 120
      containers:
        - name: main
          image: sparring
          args:
            - serve
            - --config=/match/config.toml
            - --out=/runs/match
            - --resume
            - --listen=0.0.0.0:7727
            - --plaintext
          env:
            - {name: RUST_LOG, value: info}
          envFrom:
            - secretRef: {name: tokens}
          ports:
            - {name: grpc, containerPort: 7727}
          # It listens once the game is loaded, and answers between ticks.
          startupProbe:
            grpc: {port: 7727}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 7727}
            timeoutSeconds: 10
          livenessProbe:
            grpc: {port: 7727}
            periodSeconds: 30
            timeoutSeconds: 30
            failureThreshold: 10
          resources:
            requests: {cpu: "1", memory: 512Mi}
          volumeMounts:
            - {name: match, mountPath: /match, readOnly: true}
            - {name: runs, mountPath: /runs}
      volumes:
        - name: match
          configMap: {name: match}
        - name: runs
          persistentVolumeClaim: {claimName: runs}
