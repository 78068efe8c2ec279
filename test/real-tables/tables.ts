// Tables as AWS's guides and public repositories define them. Only their keys, folders and projections are kept.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const ACCOUNT = '111122223333';
const YMD = ['year', 'month', 'day'];
const uuid = (time) => `${(time / 1000).toString(16)}-7c1e-4b0a-9d55-3f2a6c8e1b47`;

const integer = (range, digits) => ({ type: 'integer', range, ...(digits && { digits }) });
const date = (format, first, unit) => ({
  type: 'date',
  format,
  range: `${first},NOW`,
  interval: '1',
  'interval.unit': unit,
});
const CALENDAR = { year: integer('2023,2030'), month: integer('1,12', '2'), day: integer('1,31', '2') };

/**
 * `partition` gives the folder and the values of one delivery, which comes `every` so often for each of `series`.
 * `siblings` are other folders that come with it. `registered` tables have their older partitions in the catalog.
 * `project` is the reason for which `project` must refuse, and `advice` what sync must fail with at first.
 */
export const REAL_TABLES = [
  {
    name: 'Security Lake custom source',
    keys: ['region', 'accountid', 'eventday'],
    series: ['eu-west-1', 'us-east-1'],
    partition: ({ y, m, d }, region) => [
      `region=${region}/accountId=${ACCOUNT}/eventDay=${y}${m}${d}/`,
      region,
      ACCOUNT,
      y + m + d,
    ],
  },
  {
    name: 'CloudFront standard logs',
    keys: ['distributionid', 'year:int', 'month:int', 'day:int', 'hour:int'],
    every: HOUR,
    template: '${distributionid}/${year}/${month}/${day}/${hour}/',
    projection: { distributionid: { type: 'enum', values: 'E2EXAMPLE' }, ...CALENDAR, hour: integer('0,23', '2') },
    partition: ({ y, m, d, h }) => [`E2EXAMPLE/${y}/${m}/${d}/${h}/`, 'E2EXAMPLE', y, m, d, h],
  },
  {
    name: 'Network Firewall logs, crawled',
    keys: [0, 1, 2, 3, 4, 5, 6, 7].map((level) => `partition_${level}`),
    every: 5 * MINUTE,
    days: 3,
    registered: true,
    partition: ({ y, m, d, h, min }) => {
      const values = ['flow', 'eu-west-2', 'inspection', y, m, d, h, min];
      return [`${values.join('/')}/`, ...values];
    },
  },
  {
    name: 'SES events through Firehose',
    keys: ['partition_date'],
    every: HOUR,
    template: '${partition_date}',
    projection: { partition_date: date('yyyy/MM/dd/HH', '2022/01/01/00', 'HOURS') },
    partition: ({ y, m, d, h }) => [`${y}/${m}/${d}/${h}/`, `${y}/${m}/${d}/${h}`],
  },
  {
    name: 'Segment Data Lakes',
    keys: ['day', 'hr'],
    every: HOUR,
    registered: true,
    partition: ({ y, m, d, h }) => [`day=${y}-${m}-${d}/hr=${h}/`, `${y}-${m}-${d}`, h],
  },
  {
    name: "Segment's S3 destination, by day in epoch milliseconds",
    keys: ['partition_0', 'partition_1'],
    registered: true,
    partition: ({ time }) => [`a1b2c3/${time - (time % DAY)}/`, 'a1b2c3', String(time - (time % DAY))],
  },
  {
    name: 'VPC flow logs with Hive prefixes',
    keys: ['aws_account_id', 'aws_service', 'aws_region', ...YMD, 'hour'],
    every: HOUR,
    partition: ({ y, m, d, h }) => [
      `aws-account-id=${ACCOUNT}/aws-service=vpcflowlogs/aws-region=eu-west-3/year=${y}/month=${m}/day=${d}/hour=${h}/`,
      ...[ACCOUNT, 'vpcflowlogs', 'eu-west-3', y, m, d, h],
    ],
  },
  {
    name: 'Route 53 Resolver query logs',
    keys: ['vpc', 'date'],
    series: ['vpc-0a1', 'vpc-0b2'],
    template: '${vpc}/${date}/',
    projection: { vpc: { type: 'enum', values: 'vpc-0a1,vpc-0b2' }, date: date('yyyy/MM/dd', '2023/06/26', 'DAYS') },
    partition: ({ y, m, d }, vpc) => [`${vpc}/${y}/${m}/${d}/`, vpc, `${y}/${m}/${d}`],
  },
  {
    name: 'AWS Config snapshots beside their history',
    keys: ['accountid', 'region', 'dt'],
    registered: true,
    siblings: (folder) => [folder.replace('Snapshot', 'History')],
    partition: ({ y, m, d }) => [
      `${ACCOUNT}/Config/eu-west-1/${y}/${+m}/${+d}/ConfigSnapshot/`,
      ...[ACCOUNT, 'eu-west-1', `${y}-${m}-${d}`],
    ],
    project: /would be lost or show other values/,
  },
  {
    name: 'S3 Inventory',
    keys: ['dt'],
    projection: { dt: date('yyyy-MM-dd-HH-mm', '2023-06-23-00-00', 'HOURS') },
    partition: ({ y, m, d }) => [`dt=${y}-${m}-${d}-01-00/`, `${y}-${m}-${d}-01-00`],
  },
  {
    name: 'S3 server access logs with partitioned prefixes',
    keys: ['account', 'region', 'bucket', 'timestamp'],
    series: ['assets', 'uploads'],
    partition: ({ y, m, d }, bucket) => [
      `${ACCOUNT}/us-east-1/${bucket}/${y}/${m}/${d}/`,
      ...[ACCOUNT, 'us-east-1', bucket, `${y}/${m}/${d}`],
    ],
  },
  {
    name: 'Cost and Usage Report 2.0',
    keys: ['billing_period'],
    days: 150,
    template: 'BILLING_PERIOD=${billing_period}',
    projection: { billing_period: date('yyyy-MM', '2023-01', 'MONTHS') },
    partition: ({ y, m }) => [`BILLING_PERIOD=${y}-${m}/`, `${y}-${m}`],
  },
  {
    name: 'WAF logs with a key for the minute',
    keys: [...YMD, 'hour', 'minute'],
    every: 35 * MINUTE,
    template: '${year}/${month}/${day}/${hour}/${minute}',
    projection: { ...CALENDAR, hour: integer('0,23', '2'), minute: integer('0,59', '2') },
    partition: ({ y, m, d, h, min }) => [`${y}/${m}/${d}/${h}/${min}/`, y, m, d, h, min],
  },
  {
    name: 'WAF logs projected every five minutes',
    keys: ['log_time'],
    every: 35 * MINUTE,
    template: '${log_time}',
    projection: { log_time: { ...date('yyyy/MM/dd/HH/mm', '2023/07/06/00/00', 'minutes'), interval: '5' } },
    partition: ({ y, m, d, h, min }) => [`${y}/${m}/${d}/${h}/${min}/`, `${y}/${m}/${d}/${h}/${min}`],
  },
  {
    name: 'Snowplow runs',
    keys: ['run'],
    registered: true,
    partition: ({ y, m, d }) => [`run=${y}-${m}-${d}-00-18-${d}/`, `${y}-${m}-${d}-00-18-${d}`],
    project: /new values of run/,
  },
  {
    name: 'Bike trips with the date stated twice',
    keys: ['year', 'month', 'date', 'hour'],
    every: HOUR,
    partition: ({ y, m, d, h }) => [`year=${y}/month=${m}/date=${y}-${m}-${d}/hour=${h}/`, y, m, `${y}-${m}-${d}`, h],
    project: /date twice/,
  },
  {
    name: 'Bills by batch id',
    keys: ['provider', 'billing_period', 'batch'],
    days: 70,
    partition: ({ y, m, time }) => [
      `provider=aws/billing_period=${y}-${m}/batch=${uuid(time)}/`,
      ...['aws', `${y}-${m}`, uuid(time)],
    ],
    project: /new values of batch/,
  },
  {
    name: 'Weekly summaries',
    keys: ['year:int', 'week:int'],
    days: 40,
    partition: ({ y, time }) => {
      const week = String(Math.floor((time - Date.UTC(y, 0)) / 7 / DAY) + 1);
      return [`year=${y}/week=${week}/`, y, week];
    },
  },
  {
    name: 'Events by injected device, with a year of type date',
    keys: ['device', ...YMD],
    series: ['d-17', 'd-42'],
    template: '${device}/${year}/${month}/${day}/',
    projection: {
      ...CALENDAR,
      device: { type: 'injected' },
      year: { type: 'date', format: 'yyyy', range: '2023,NOW' },
    },
    partition: ({ y, m, d }, device) => [`${device}/${y}/${m}/${d}/`, device, y, m, d],
    advice: /projection\.year\.interval is missing.*--emit/,
  },
  {
    name: 'Clicks whose projection has run out',
    keys: YMD,
    template: 'year=${year}/month=${month}/day=${day}/',
    projection: { year: integer('2020,2023'), month: integer('1,12'), day: integer('1,31') },
    partition: ({ y, m, d }) => [`year=${y}/month=${+m}/day=${+d}/`, y, `${+m}`, `${+d}`],
    advice: /does not reach.*--emit/,
  },
];
