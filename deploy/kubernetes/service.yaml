apiVersion: v1
kind: Service
metadata:
  name: snowdepth
spec:
  selector:
    app.kubernetes.io/name: snowdepth
    app.kubernetes.io/component: service
  ports:
    - {name: http, port: 80, targetPort: http}
