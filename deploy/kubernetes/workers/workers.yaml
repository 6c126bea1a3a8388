apiVersion: batch/v1
kind: Job
metadata:
  name: workers
spec:
  # As `workers` in config.toml.
  parallelism: 4
  completions: 4
  backoffLimit: 40
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      - action: Ignore
        onExitCodes: {operator: In, values: [130]}
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels:
        app.kubernetes.io/component: worker
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Python ignores SIGTERM as a container's first process, and a worker has nothing to save.
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: main
          image: simulator
          command: [python, -m, sparring, openspiel, markov_soccer, --discount=0.9, --patience=600]
          env:
            - {name: SPARRING_ADDRESS, value: "server:7727"}
            - name: SPARRING_TOKEN
              valueFrom:
                secretKeyRef: {name: tokens, key: SPARRING_TOKEN_WORKERS}
          resources:
            requests: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
