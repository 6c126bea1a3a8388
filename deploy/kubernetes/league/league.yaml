apiVersion: batch/v1
kind: Job
metadata:
  name: league
spec:
  completionMode: Indexed
  # Keep it equal to the number after the slash in --shard.
  completions: 8
  parallelism: 8
  template:
    metadata:
      labels:
        app.kubernetes.io/component: league
    spec:
      containers:
        - name: main
          image: sparring
          # A pod that is replaced goes on with its part. Paths start from the volume.
          workingDir: /runs
          args:
            - match
            - soccer.json
            - equilibrium
            - mcts:simulations=1000
            - mcts:simulations=100
            - uniform
            - --games=10000
            - --shard=$(PART)/8
            - --out=parts/$(PART)
          env:
            - name: PART
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: "1", memory: 256Mi}
          volumeMounts:
            - {name: runs, mountPath: /runs}
      volumes:
        - name: runs
          persistentVolumeClaim: {claimName: runs}
