apiVersion: v1
kind: Service
metadata:
  name: autoscaling-apiserver
  namespace: autoscaling-apiserver
spec:
  selector:
    app.kubernetes.io/name: autoscaling-apiserver
  ports:
    - name: https
      port: 443
      targetPort: https
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: autoscaling-apiserver
  namespace: autoscaling-apiserver
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
# A StatefulSet, because it never starts a Pod before the last one is gone, even after an eviction.
# Keep it at one replica: more need etcd. See docs/deployment.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: autoscaling-apiserver
  namespace: autoscaling-apiserver
spec:
  replicas: 1
  serviceName: autoscaling-apiserver
  selector:
    matchLabels:
      app.kubernetes.io/name: autoscaling-apiserver
  template:
    metadata:
      labels:
        app.kubernetes.io/name: autoscaling-apiserver
    spec:
      serviceAccountName: autoscaling-apiserver
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: autoscaling-apiserver
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=0.0.0.0:8443
            - --in-cluster
            - --tls
            - --service=autoscaling-apiserver/autoscaling-apiserver
            - --log-format=json
            - --data-dir=/data/store
          ports:
            - name: https
              containerPort: 8443
          startupProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /livez}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {scheme: HTTPS, port: https, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            # A start copies the store, and puts the copy here if the data volume is too full.
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: autoscaling-apiserver
        - name: tmp
          emptyDir: {}
