import { UsageError } from '../src/errors.ts';
import { policy, type Resource, type Resources, ref, type Statement, type Value } from './cloudformation.ts';

const MAX_INLINE_POLICY = 10_240;
const MAX_MANAGED_POLICY = 6144;
const MAX_MANAGED_POLICIES = 10;
/** The longest that a `${…}` or an ARN from `Fn::GetAtt` becomes. */
const LONGEST = { '${AWS::Partition}': 10, '${AWS::Region}': 14, '${AWS::AccountId}': 12, reference: 130 };

interface PolicyHolder {
  PolicyDocument: { Statement: Statement[] };
}

interface RoleProperties {
  Policies: PolicyHolder[];
  ManagedPolicyArns?: { Ref: string }[];
}

function measure(part: unknown): number {
  const stand = (name: string): string => 'x'.repeat(LONGEST[name as keyof typeof LONGEST] ?? LONGEST.reference);
  return JSON.stringify(part, (_, value) =>
    value?.Ref || value?.['Fn::GetAtt']
      ? stand('reference')
      : (value?.['Fn::Sub']?.replace(/\$\{.*?\}/g, stand) ?? value),
  ).length;
}

/** What a role of the template may do, by its inline and managed policies. Nothing if there is no such role. */
export function listStatements(resources: Resources, id: string): Statement[] {
  const { Policies = [], ManagedPolicyArns = [] } = (resources[id]?.Properties ?? {}) as Partial<RoleProperties>;
  const managed = ManagedPolicyArns.flatMap(({ Ref }) => resources[Ref]?.Properties ?? []) as PolicyHolder[];
  return [...Policies, ...managed].flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
}

/** The same rights, in statements that each fill a managed policy at most. */
function splitStatement(statement: Statement): Statement[] {
  const room = MAX_MANAGED_POLICY - measure(policy([{ ...statement, Resource: [] }]));
  const groups: Value[][] = [];
  let used = room;
  for (const resource of statement.Resource as Value[]) {
    const length = measure(resource) + 1;
    if (used + length > room) {
      groups.push([]);
      used = 0;
    }
    groups.at(-1)?.push(resource);
    used += length;
  }
  return groups.map((Resource) => ({ ...statement, Resource }));
}

function fitRole(id: string, role: Resource): Resources {
  let inline = listStatements({ [id]: role }, id);
  const moved: Statement[] = [];
  for (const statement of inline.filter(({ Resource }) => Resource).sort((a, b) => measure(b) - measure(a))) {
    if (measure(policy(inline)) <= MAX_INLINE_POLICY) break;
    inline = inline.filter((other) => other !== statement);
    moved.push(...splitStatement(statement));
  }
  if (moved.length === 0) return { [id]: role };
  if (moved.length > MAX_MANAGED_POLICIES) {
    throw new UsageError(
      `uncrawl.yml names too many databases and buckets for IAM's limit of ${MAX_MANAGED_POLICIES} policies a role. Cover several with one pattern, such as sales_*.* or acme-lake-*.`,
    );
  }
  const managed: Resources = {};
  for (const [at, statement] of moved.entries())
    managed[`${id}Policy${at + 1}`] = {
      Type: 'AWS::IAM::ManagedPolicy',
      Properties: { PolicyDocument: policy([statement]) },
    };
  const Properties = {
    ...role.Properties,
    Policies: [{ PolicyName: 'uncrawl', PolicyDocument: policy(inline) }],
    ManagedPolicyArns: Object.keys(managed).map(ref),
  };
  return { ...managed, [id]: { ...role, Properties } };
}

/** Moves the longest statements of a role whose inline policy is full into managed policies. */
export const fitPolicies = (roles: Resources): Resources =>
  Object.assign({}, ...Object.entries(roles).map(([id, role]) => fitRole(id, role)));
