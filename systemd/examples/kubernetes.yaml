# A privileged sidecar mounts the model, and an unprivileged application reads it.
# Sidecars of this kind need Kubernetes 1.29 or later.
apiVersion: v1
kind: Pod
metadata:
  name: ztfs-example
spec:
  initContainers:
    - name: ztfs
      image: ztfs # built from the Containerfile
      restartPolicy: Always # so it starts before the application and stops after it
      args: [-f, -o, "ro,allow_other", /models/llama.gguf, /tensors/llama]
      securityContext:
        privileged: true # Bidirectional propagation requires it
      startupProbe:
        exec:
          command: [test, -e, /tensors/llama/.ztfs/status]
        periodSeconds: 1
        failureThreshold: 60
      volumeMounts:
        - {name: models, mountPath: /models, readOnly: true}
        - {name: tensors, mountPath: /tensors, mountPropagation: Bidirectional}
  containers:
    - name: application
      image: debian:bookworm-slim
      command: [sh, -c, "ls -l /tensors/llama && sleep infinity"]
      securityContext:
        runAsUser: 1000
        allowPrivilegeEscalation: false
      volumeMounts:
        - {name: tensors, mountPath: /tensors, mountPropagation: HostToContainer}
  volumes:
    - name: models
      persistentVolumeClaim: {claimName: models}
    - name: tensors
      emptyDir: {}
