# Services, their endpoints, and the kinds of networking.k8s.io, with as many fields as can go together.
apiVersion: v1
kind: Service
metadata:
  name: balanced
  annotations:
    service.kubernetes.io/topology-aware-hints: Auto
    service.kubernetes.io/topology-mode: Auto
spec:
  type: LoadBalancer
  selector: {app: web}
  ports:
    - {name: dns, port: 53, protocol: UDP, targetPort: dns}
    - {name: dns-tcp, port: 53, protocol: TCP, targetPort: 5353, appProtocol: example.com/dns}
  externalIPs: [192.0.2.1, 192.0.02.2]
  externalTrafficPolicy: Local
  internalTrafficPolicy: Local
  trafficDistribution: PreferSameNode
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  allocateLoadBalancerNodePorts: true
  loadBalancerClass: example.com/balancer
  loadBalancerIP: "2001:DB8::1"
  loadBalancerSourceRanges: [192.0.2.0/24, 198.51.100.7/24]
  ipFamilies: [IPv4]
  ipFamilyPolicy: PreferDualStack
  publishNotReadyAddresses: true
status:
  conditions:
    - {type: Ready, status: "True", reason: Done, lastTransitionTime: "2024-01-01T00:00:00Z"}
  loadBalancer:
    ingress:
      - {ip: 192.0.2.9, ipMode: Proxy, ports: [{port: 53, protocol: UDP}]}
      - {hostname: lb.example.com}
---
apiVersion: v1
kind: Service
metadata:
  name: fixed
  annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "192.0.2.0/24, 10.0.0.0/8"}
spec:
  type: LoadBalancer
  clusterIP: 10.0.0.7
  clusterIPs: [10.0.0.7]
  ipFamilyPolicy: SingleStack
  allocateLoadBalancerNodePorts: false
  externalTrafficPolicy: Local
  healthCheckNodePort: 30009
  ports: [{name: a, port: 80, nodePort: 30007}, {name: b, port: 81}]
---
apiVersion: v1
kind: Service
metadata: {name: exposed}
spec:
  type: NodePort
  ports: [{name: a, port: 80, nodePort: 30011}, {name: b, port: 80, protocol: SCTP}]
---
apiVersion: v1
kind: Service
metadata: {name: headless}
spec:
  clusterIP: None
  ipFamilies: [IPv6, IPv4]
  ipFamilyPolicy: RequireDualStack
  externalIPs: [192.0.2.1]
  externalName: ignored.example.com
  sessionAffinity: ClientIP
---
apiVersion: v1
kind: Service
metadata: {name: alias}
spec:
  type: ExternalName
  externalName: db.example.com.
  externalIPs: [192.0.2.1]
  internalTrafficPolicy: Cluster
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Endpoints
metadata: {name: web}
subsets:
  - addresses:
      - {ip: 192.0.2.1, hostname: web-0, nodeName: node.a, targetRef: {kind: Pod, name: web-0}}
      - {ip: "2001:db8:0::2"}
    notReadyAddresses: [{ip: 192.0.2.3}]
    ports: [{name: http, port: 80, appProtocol: http}, {name: dns, port: 53, protocol: UDP}]
  - addresses: [{ip: 192.0.2.4}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: four, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: http, port: 80, appProtocol: http}, {name: any, protocol: UDP}, {port: 1}]
endpoints:
  - addresses: [192.0.2.1, 192.0.2.02]
    conditions: {ready: true, serving: true, terminating: false}
    hostname: web-0
    nodeName: node.a
    zone: a
    deprecatedTopology: {kubernetes.io/hostname: node.a}
    hints: {forZones: [{name: a}], forNodes: [{name: node.a}]}
  - addresses: [192.0.2.3, 192.0.2.4]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: six}
addressType: IPv6
endpoints: [{addresses: ["2001:db8::1"]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: named}
addressType: FQDN
endpoints: [{addresses: [db.example.com.]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, annotations: {kubernetes.io/ingress.class: edge}}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: static}}
  tls: [{hosts: [shop.example.com, "*.example.com"], secretName: shop}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /a, pathType: ImplementationSpecific, backend: {service: {name: web, port: {name: http}}}}
    - {host: "*.example.com"}
    - {host: c.example.com}
    - {}
status:
  loadBalancer:
    ingress: [{ip: 192.0.2.09, ports: [{port: 80, protocol: TCP}]}, {hostname: lb.example.com}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}
spec:
  controller: example.com/edge
  parameters: {apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: edge}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}, matchExpressions: [{key: tier, operator: In, values: [a]}]}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 80, endPort: 90, protocol: TCP}, {port: http}]
      from:
        - ipBlock: {cidr: 192.0.2.1/24, except: [192.0.2.128/25]}
        - {podSelector: {}, namespaceSelector: {matchLabels: {team: a}}}
  egress:
    - to: [{ipBlock: {cidr: "2001:DB8::/32"}}]
      ports: [{protocol: UDP}]
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: {name: 192.0.2.77}
spec:
  parentRef: {group: example.com, resource: gateways, namespace: edge, name: main}
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: {name: more}
spec:
  cidrs: [10.9.0.0/24, "2001:db8::/112"]
status:
  conditions: [{type: Ready, status: "False", lastTransitionTime: "2024-01-01T00:00:00Z"}]
