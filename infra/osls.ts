import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { loadConfig } from '../src/config/load.ts';
import { UsageError } from '../src/errors.ts';
import { EVENTS_FUNCTION, FUNCTIONS } from './cloudformation.ts';
import { doubtsAbout, missingForDeployment, type Stack, stackOf } from './stack.ts';

interface Osls {
  serviceDir: string;
  processedInput: { commands: string[]; options: { region?: string; help?: boolean } };
  service: { provider: { compiledCloudFormationTemplate: { Resources: Record<string, { DependsOn?: string[] }> } } };
  classes: { Error: new (message: string) => Error };
}

interface Log {
  warning(message: string): void;
}

/** Runs before osls first calls AWS. What is missing stops a deployment, but only warns when packaging. */
function checkedStack({ serviceDir, processedInput: { commands, options } }: Osls, log: Log): Stack {
  const config = loadConfig(join(serviceDir, 'uncrawl.yml'));
  const missing = missingForDeployment(config);
  if (commands[0] === 'package') for (const problem of missing) log.warning(problem);
  if (commands[0] === 'deploy' && !options.help) {
    if (!(options.region || process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION))
      missing.push("Name the catalog's region: npm run deploy -- --region eu-west-1, or set AWS_REGION.");
    if (missing.length > 0) throw new UsageError(['Nothing was deployed.', ...missing].join('\n'));
  }
  if (['package', 'deploy'].includes(commands[0] ?? '')) for (const doubt of doubtsAbout(config)) log.warning(doubt);
  return stackOf(config);
}

/** osls repeats a dependency that naming the role has made already, which cfn-lint rejects. */
function dropRoleDependencies({ service }: Osls): void {
  for (const id of [...Object.values(FUNCTIONS), EVENTS_FUNCTION]) {
    const resource = service.provider.compiledCloudFormationTemplate.Resources[id] ?? {};
    resource.DependsOn = resource.DependsOn?.filter((other) => !other.endsWith('Role'));
  }
}

/** The osls plugin: gives serverless.yml its `${uncrawl:…}` values, and builds the handlers before they are zipped. */
export class Uncrawl {
  readonly configurationVariablesSources;
  readonly hooks;

  constructor(osls: Osls, _options: object, { log }: { log: Log }) {
    let stack: Stack;
    try {
      stack = checkedStack(osls, log);
    } catch (error) {
      // osls prints its own errors without a stack trace.
      throw error instanceof UsageError ? new osls.classes.Error(error.message) : error;
    }
    const build = (): void => {
      execFileSync(process.execPath, ['--import', 'tsx', 'infra/build.ts'], { cwd: osls.serviceDir, stdio: 'inherit' });
    };
    this.configurationVariablesSources = {
      uncrawl: { resolve: ({ address }: { address: keyof Stack }) => ({ value: stack[address] }) },
    };
    this.hooks = {
      'before:package:createDeploymentArtifacts': build,
      'before:deploy:function:packageFunction': build,
      'after:package:compileFunctions': () => dropRoleDependencies(osls),
    };
  }
}
