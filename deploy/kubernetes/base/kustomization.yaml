# One match: a server and two players. Give each match a namespace of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - server.yaml
  - players.yaml
  - network.yaml
  - volume.yaml

components:
  - ../jobs

images:
  - name: sparring
    newName: sparring # Where you pushed the image.
    newTag: 0.2.0

labels:
  - pairs:
      app.kubernetes.io/name: sparring
    includeTemplates: true

configMapGenerator:
  - name: match
    files: [config.toml]

secretGenerator:
  - name: tokens
    envs: [tokens.env] # From deploy/make-tokens.
