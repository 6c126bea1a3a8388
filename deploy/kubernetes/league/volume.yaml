# The game's file and the policies go in, and the parts come out. Pods on several nodes share it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: runs
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
