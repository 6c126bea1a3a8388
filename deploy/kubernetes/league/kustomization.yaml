# A league, spread over the pods of an Indexed Job. Give each league a namespace of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - league.yaml

components:
  - ../jobs

images:
  - name: sparring
    newName: sparring # Where you pushed the image. It needs Python for agents or games in Python.
    newTag: 0.2.0

labels:
  - pairs:
      app.kubernetes.io/name: sparring
    includeTemplates: true
