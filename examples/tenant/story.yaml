title: Tenant
summary: A webhook makes a Tenant the blocking owner of a new Namespace, and the tenant's user may not finalize it.
sender: {username: alice, groups: [system:authenticated]}
settings: {}
