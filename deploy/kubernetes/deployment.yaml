apiVersion: apps/v1
kind: Deployment
metadata:
  name: snowdepth
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: snowdepth
      app.kubernetes.io/component: service
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45 # longer than preStop and --drain-seconds together
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: snowdepth
          image: snowdepth
          command: [snowdepth, serve, --drain-seconds, "30"]
          envFrom:
            - configMapRef: {name: snowdepth}
            - secretRef: {name: snowdepth-bucket}
          env:
            - name: SNOWDEPTH_API_KEYS
              valueFrom:
                secretKeyRef: {name: snowdepth-keys, key: SNOWDEPTH_API_KEYS}
          ports:
            - {name: http, containerPort: 8000}
          # Time to copy the bucket, and to compile the kernels for another processor.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # New callers keep coming until every node has heard that this pod is leaving.
            preStop:
              sleep: {seconds: 10}
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}
            limits: {cpu: "2", memory: 2Gi} # the number of threads follows the CPU limit
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/snowdepth}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
