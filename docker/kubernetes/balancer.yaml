apiVersion: apps/v1
kind: Deployment
metadata:
  name: balancer
spec:
  replicas: 2
  selector:
    matchLabels: { app: balancer }
  template:
    metadata:
      labels: { app: balancer }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 3670 # A new nginx.conf replaces the pods, whose requests must finish.
      containers:
        - name: nginx
          image: docker.io/library/nginx:1.30-alpine
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            tcpSocket: { port: http }
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] } # Waits until the Service stops routing here.
          resources:
            requests: { cpu: 250m, memory: 64Mi }
          volumeMounts:
            - { name: config, mountPath: /etc/nginx }
            - { name: scratch, mountPath: /tmp }
          securityContext:
            runAsNonRoot: true
            runAsUser: 101
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: config, configMap: { name: nginx } }
        - { name: scratch, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: loopscope
spec:
  selector: { app: balancer }
  ports:
    - { name: http, port: 8080 }
