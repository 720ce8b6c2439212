apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: snowdepth
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: snowdepth}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # Of the one core that is requested, which is all that small requests can use in one worker.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
