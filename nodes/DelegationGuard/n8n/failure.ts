/** Workflow and Code tools return their failures as text. */
export function isFailureText(value: unknown): boolean {
  return (
    typeof value === 'string' && /^(There was an error|Error during node execution):/.test(value)
  );
}
