apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: snowdepth
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: snowdepth
      app.kubernetes.io/component: service
