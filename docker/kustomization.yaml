# kubectl apply -k docker. See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: loopscope # kubernetes/upstreams.conf also contains this name.

resources:
  - kubernetes/namespace.yaml
  - kubernetes/replicas.yaml
  - kubernetes/balancer.yaml

images:
  - name: loopscope
    newName: registry.example.com/loopscope # Set this to the repository that you pushed the image to.
    newTag: 0.2.0

secretGenerator:
  - name: token
    envs: [.env]

configMapGenerator:
  - name: replica
    envs: [replica.env]
  - name: nginx
    files: [nginx/nginx.conf, kubernetes/upstreams.conf]
