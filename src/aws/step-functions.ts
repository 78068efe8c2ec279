import { SFNClient, StartExecutionCommand } from '@aws-sdk/client-sfn';
import type { Aws, Service } from './aws.ts';
import { hasCode } from './failure.ts';

const stepFunctions: Service<SFNClient> = { connect: (config) => new SFNClient(config) };

/** Starts an execution, unless one has this name already. */
export async function startExecution(aws: Aws, stateMachineArn: string, name: string, input: object): Promise<void> {
  const command = new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(input) });
  try {
    await aws.call(stepFunctions, { action: 'states:StartExecution', subject: stateMachineArn }, (client, attempt) =>
      client.send(command, attempt),
    );
  } catch (error) {
    if (!hasCode(error, 'ExecutionAlreadyExists')) throw error;
  }
}
