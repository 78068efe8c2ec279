// A CDK app around what `uncrawl stack --out` wrote: cdk deploy --app "node app.mjs build/uncrawl"
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { CfnInclude } from 'aws-cdk-lib/cloudformation-include';

const folder = process.argv[2] ?? 'build/uncrawl';
const templateFile = join(folder, 'template.json');
const stack = new Stack(new App(), 'uncrawl-prod');
// The zips become assets, so nothing is left that uses the two parameters.
const included = new CfnInclude(stack, 'Uncrawl', { templateFile, parameters: { CodeBucket: '', CodePrefix: '' } });

for (const [id, { Type, Properties }] of Object.entries(JSON.parse(readFileSync(templateFile, 'utf8')).Resources)) {
  if (Type !== 'AWS::Lambda::Function') continue;
  const zip = Properties.Code.S3Key['Fn::Sub'].split('}').at(-1);
  const asset = new Asset(stack, `${id}Code`, { path: join(folder, zip) });
  included.getResource(id).code = { s3Bucket: asset.s3BucketName, s3Key: asset.s3ObjectKey };
}
