# ktrail on every x86-64 Linux node. Push the image that containers/image/build makes to your registry, and name it below.
apiVersion: v1
kind: Namespace
metadata:
  name: ktrail
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ktrail
  namespace: ktrail
data:
  ktrail.yaml: |
    store:
      path: /var/lib/ktrail
    listen: 0.0.0.0:9977
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ktrail
  namespace: ktrail
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: ktrail
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ktrail
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9977"
    spec:
      # In a pid namespace of its own, the kernel would report every other process as pid 0.
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      tolerations:
        - operator: Exists
      containers:
        - name: ktrail
          image: ktrail:0.2.0
          args: [record, --config, /etc/ktrail/ktrail.yaml, --quiet]
          securityContext:
            # Runtimes mask /proc/kcore in any other container. docs/install.md lists what works with less.
            privileged: true
            readOnlyRootFilesystem: true
          ports:
            - name: metrics
              containerPort: 9977
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 192Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: config, mountPath: /etc/ktrail, readOnly: true}
            - {name: store, mountPath: /var/lib/ktrail}
            # Writable for probes that read memory or filter on arguments. All else works with readOnly.
            - {name: tracefs, mountPath: /sys/kernel/tracing}
            - {name: debugfs, mountPath: /sys/kernel/debug, readOnly: true}
            - {name: boot, mountPath: /boot, readOnly: true}
            - {name: modules, mountPath: /lib/modules, readOnly: true}
      volumes:
        - name: config
          configMap: {name: ktrail}
        - name: store
          hostPath: {path: /var/lib/ktrail, type: DirectoryOrCreate}
        - name: tracefs
          hostPath: {path: /sys/kernel/tracing, type: Directory}
        # For the list of kprobes. Remove it, and its mount, where kernels have no debugfs.
        - name: debugfs
          hostPath: {path: /sys/kernel/debug, type: Directory}
        # The vendor's files, which the kernel is compared with. With no type, a node that lacks one still starts the pod.
        - name: boot
          hostPath: {path: /boot}
        - name: modules
          hostPath: {path: /lib/modules}
