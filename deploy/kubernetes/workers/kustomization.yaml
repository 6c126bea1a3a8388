# The base, with the game simulated by workers in an image of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../base
  - workers.yaml

images:
  - name: simulator
    newName: simulator # Your image: Python, the sparring package and the game.
    newTag: 0.2.0

labels:
  - pairs:
      app.kubernetes.io/name: sparring
    includeTemplates: true

configMapGenerator:
  - name: match
    behavior: replace
    files: [config.toml]
