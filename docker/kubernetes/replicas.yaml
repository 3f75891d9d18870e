# nginx discovers the pods through DNS, so its view is up to 35 seconds stale: 30 in the cluster's cache, and
# 5 in its own. Each pod waits for longer than that at startup and at shutdown.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: replica
spec:
  selector:
    matchLabels: { app: replica }
  template:
    metadata:
      labels: { app: replica }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # Otherwise the Service named loopscope would set LOOPSCOPE_PORT=tcp://…
      terminationGracePeriodSeconds: 80 # Exceeds preStop plus the drain delay plus the grace period.
      containers:
        - name: loopscope
          image: loopscope
          envFrom:
            - configMapRef: { name: replica }
          env:
            - name: LOOPSCOPE_TOKEN
              valueFrom:
                secretKeyRef: { name: token, key: LOOPSCOPE_TOKEN }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: admin, containerPort: 8081 }
          # The admin port responds while the loop is blocked, so a stall does not fail the liveness probe.
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
          # This probe avoids /readyz, which nginx checks before each job, because DNS caches would exclude a
          # pod long after its stall.
          readinessProbe:
            httpGet: { path: /healthz, port: admin }
            initialDelaySeconds: 40 # Waits until every nginx includes this pod in job id lookups.
            periodSeconds: 2
          lifecycle:
            preStop:
              exec: { command: [sleep, "40"] } # Waits until no nginx sends jobs here.
          # One loop uses one core. There is no CPU limit, since throttling would show as stalls.
          resources:
            requests: { cpu: "1", memory: 128Mi }
            limits: { memory: 768Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
---
# The pods that nginx sends jobs to.
apiVersion: v1
kind: Service
metadata:
  name: ready-replicas
spec:
  clusterIP: None
  selector: { app: replica }
  ports:
    - { name: http, port: 8080 }
---
# Every pod, including one that is starting, or is terminating and still has results.
apiVersion: v1
kind: Service
metadata:
  name: replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: replica }
  ports:
    - { name: http, port: 8080 }
    - { name: admin, port: 8081 }
---
# Draining nodes replaces the pods one at a time, as a rollout does.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: replica
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: replica }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: replica
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: replica }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600 # as long as the results of a burst are kept
