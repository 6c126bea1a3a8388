# `kubectl cp` needs a running container that has tar. This one opens the volume for an hour.
apiVersion: v1
kind: Pod
metadata:
  name: results
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    fsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: main
      image: busybox:1.37
      command: [sleep, "3600"]
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: runs, mountPath: /runs}
  volumes:
    - name: runs
      persistentVolumeClaim: {claimName: runs}
