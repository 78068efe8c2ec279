import { json, jsonProtocol } from './json-protocol.ts';
import { ACCOUNT_ID, REGION, type Service, ServiceError } from './protocol.ts';

export const STATE_MACHINE_ARN = `arn:aws:states:${REGION}:${ACCOUNT_ID}:stateMachine:uncrawl-prod`;

const MAX_INPUT_BYTES = 262_144;

export interface Execution {
  stateMachineArn: string;
  name: string;
  input: string;
}

/** Records the executions that are started, and runs none. */
export function stepFunctionsService(executions: Execution[]): Service {
  function StartExecution({ stateMachineArn, name, input }: Execution) {
    if (stateMachineArn !== STATE_MACHINE_ARN) throw new ServiceError('StateMachineDoesNotExist', stateMachineArn);
    if (!/^[\w-]{1,80}$/.test(name)) throw new ServiceError('InvalidName', `Invalid Name: '${name}'`);
    if (Buffer.byteLength(input) > MAX_INPUT_BYTES) throw new ServiceError('ValidationException', 'Input too long');
    const earlier = executions.find((execution) => execution.name === name);
    if (earlier && earlier.input !== input) throw new ServiceError('ExecutionAlreadyExists', name);
    if (!earlier) executions.push({ stateMachineArn, name, input });
    const executionArn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
    return json({ executionArn, startDate: new Date() });
  }
  return { name: 'states', baseMs: 25, admit: () => true, ...jsonProtocol({ StartExecution }) };
}
