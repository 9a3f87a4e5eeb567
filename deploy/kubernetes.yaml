# Needs a Secret named cronce, with CRONCE_TOKEN and CRONCE_REDIS_URL.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cronce
spec:
  replicas: 3
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app: cronce }
  template:
    metadata:
      labels: { app: cronce }
    spec:
      # --drain, and 20 s to stop and record what is left.
      terminationGracePeriodSeconds: 140
      securityContext: { runAsNonRoot: true, fsGroup: 1000 }
      containers:
        - name: cronce
          image: registry.example/cronce:0.2.0
          args: [serve, --drain, 2m]
          env:
            # Named one by one, so that a pod cannot start without it and fire from a private Redis.
            - name: CRONCE_REDIS_URL
              valueFrom:
                secretKeyRef: { name: cronce, key: CRONCE_REDIS_URL }
          envFrom:
            - secretRef: { name: cronce }
          ports:
            - { name: http, containerPort: 7410 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          # Not /readyz. People need the status most when nothing can fire, and an upgrade waits for the old pods to go.
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: { cpu: 200m, memory: 256Mi }
          securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true }
---
apiVersion: v1
kind: Service
metadata:
  name: cronce
spec:
  selector: { app: cronce }
  ports:
    - { name: http, port: 7410, targetPort: http }
