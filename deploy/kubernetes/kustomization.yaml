# Set the image and the bucket here; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: snowdepth

images:
  - name: snowdepth
    newName: registry.example.org/snowdepth
    newTag: "0.1.0"
  - name: snowdepth-train
    newName: registry.example.org/snowdepth-train
    newTag: "0.1.0"

# A change here replaces the pods, one at a time.
configMapGenerator:
  - name: snowdepth
    literals:
      - SNOWDEPTH_MODELS_DIR=s3://my-bucket/models
      - AWS_REGION=us-west-2

resources:
  - namespace.yaml
  - secrets.yaml
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - training-job.yaml
