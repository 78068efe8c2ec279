# db.t: add these to TableInput.Parameters of its AWS::Glue::Table.
Parameters:
  "projection.enabled": "true"
  "projection.region.type": "enum"
  "projection.region.values": "eu,us"
  "projection.year.type": "integer"
  "projection.year.range": "2024,2029"
  "projection.month.type": "integer"
  "projection.month.range": "1,12"
  "projection.month.digits": "2"
  "projection.day.type": "integer"
  "projection.day.range": "1,31"
  "projection.day.digits": "2"
  "storage.location.template":
    Fn::Sub: "s3://lake/t/region=${!region}/year=${!year}/month=${!month}/day=${!day}/"
  "uncrawl.projected": "v=1&owner=code"
