# The training Job, as the template of a suspended CronJob. A bare Job could not be given a new
# image, and would publish again, over any rollback, whenever `apply` made it anew. Run it with:
#   kubectl -n snowdepth create job train-1 --from cronjob/train
apiVersion: batch/v1
kind: CronJob
metadata:
  name: train
spec:
  suspend: true
  schedule: "@weekly"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      ttlSecondsAfterFinished: 604800
      template:
        metadata:
          labels:
            app.kubernetes.io/name: snowdepth
            app.kubernetes.io/component: training
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: train
              image: snowdepth-train
              command: [snowdepth, train]
              args: [radar]
              envFrom:
                - configMapRef: {name: snowdepth}
                - secretRef: {name: snowdepth-bucket}
              resources:
                requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 1Gi}
                limits: {cpu: "2", memory: 4Gi}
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
