# A privileged sidecar mounts a model from S3, and an unprivileged application reads it.
# Sidecars of this kind need Kubernetes 1.29 or later. The service account "model-reader" has a
# role that may read the bucket, by web identity or pod identity, so the pod needs no stored key.
# For another store, the optional secret "model-store" holds AWS_ENDPOINT_URL and a key.
apiVersion: v1
kind: Pod
metadata:
  name: ztfs-example
spec:
  serviceAccountName: model-reader
  initContainers:
    - name: ztfs
      image: ztfs # built from the Containerfile
      restartPolicy: Always # so it starts before the application and stops after it
      args: [-f, -o, "view=source,allow_other,cachedir=/cache,cachesize=100G",
             "s3://models/llama/", /shared/llama]
      envFrom:
        - secretRef: {name: model-store, optional: true}
      securityContext:
        privileged: true # Bidirectional propagation requires it
      startupProbe: # the application starts once the headers are fetched and the mount answers
        exec:
          command: [test, -e, /shared/llama/.ztfs/status]
        periodSeconds: 1
        failureThreshold: 120
      volumeMounts:
        - {name: cache, mountPath: /cache}
        - {name: shared, mountPath: /shared, mountPropagation: Bidirectional}
  containers:
    - name: application
      image: debian:bookworm-slim
      command: [sh, -c, "ls -l /shared/llama && sleep infinity"]
      securityContext:
        runAsUser: 1000
        allowPrivilegeEscalation: false
      volumeMounts:
        - {name: shared, mountPath: /shared, mountPropagation: HostToContainer}
  volumes:
    - name: cache # on the node, so that its pods share what any of them has fetched
      hostPath: {path: /var/cache/ztfs, type: DirectoryOrCreate}
    - name: shared
      emptyDir: {}
