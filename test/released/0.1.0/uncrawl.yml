# Every key that 0.1.0 takes. parsed-config.json is what it made of them.
timezone: Africa/Johannesburg
catalogId: "123456789012"
requestTimeout: 30s
tables:
  - db.*
  - match: db.orders
    ahead: 1
    lookback: 14
    freshness:
      column: updated_at
      format: dd/MM/yyyy HH:mm:ss
      staleAfter: 6h
      criticalAfter: 2 days
      futureTolerance: 90m
      fullScan: true
      metrics: true
  - match: db.weekly
    precreate: false
  - match: db.tmp_*
    skip: true
  - match: db.alb
    timezone: UTC
    layout: "{region}/{year:yyyy}/{month:MM|M}/{day:dd|d}"
    ignore: [processing-failed]
  - match: db.events
    projection:
      expected: true
      keepPartitions: false
      keys:
        tenant: injected
        region: { type: enum, values: [eu-west-1, us-east-1] }
        shard: { type: integer, range: [0, 90], interval: 10 }
        dt: { type: date, range: "2020-01-01,NOW+7DAYS" }
athena:
  workgroup: analysts
  outputLocation: s3://results/uncrawl/
  catalog: shared
  concurrency: 5
  pricePerTb: 6.75
prices: { dpuHour: 0.5, flexDpuHour: 0.3, crawlerDpus: 4 }
stack:
  buckets: [lake, s3://acme-logs-*/]
  allow: { updateTables: true, deletePartitions: false, readCrawlers: true, stopCrawlers: false }
  schedules: { timezone: Europe/London, sync: "00:15", freshness: off, doctor: Sunday 03:00 }
  alerts:
    email: data-team@example.com
    topic: arn:aws:sns:us-east-1:123456789012:alerts
    glueJobs: false
  kmsKeys: [arn:aws:kms:us-east-1:123456789012:key/1234abcd-12ab-34cd-56ef-1234567890ab]
  lakeFormation: true
  permissionsBoundary: arn:aws:iam::123456789012:policy/boundary
  scanLimitGb: 50
  concurrency: 2
  logRetentionDays: 30
