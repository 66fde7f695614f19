import { SegmentedControl, Textarea } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { ApiError } from '../../../model/api/client.ts';
import type { Dataset, Example, Validation } from '../../../model/api/datasets.ts';
import type { JsonObject } from '../../../model/json.ts';
import { Disclosure } from '../../components/content/disclosure.tsx';
import { JsonView } from '../../components/content/plain-text.tsx';
import { Dialog, Form } from '../../components/form.tsx';
import { Loaded, Loading } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { targetQuery } from '../../lib/evaluations.ts';
import { blankFor, type FieldText, textOfValue, valueOfText } from './field-text.ts';

type EditorProps = { dataset: Dataset; example?: Example; close: () => void };
type Schemas = { inputSchema?: JsonObject; outputSchema?: JsonObject };

/** Adds an example, or changes the one given. */
export function ExampleEditor(props: EditorProps): ReactNode {
  const { dataset, example, close } = props;
  const target = useQuery(targetQuery(dataset.target));
  return (
    <Dialog title={example ? 'Edit the example' : 'Add an example'} size="lg" close={close}>
      {dataset.target === null ? (
        <Fields {...props} />
      ) : (
        <Loaded query={target} loading={<Loading rows={2} height={130} />}>
          {({ inputSchema, outputSchema }) => <Fields {...props} {...{ inputSchema, outputSchema }} />}
        </Loaded>
      )}
    </Dialog>
  );
}

function Fields({ dataset, example, close, inputSchema, outputSchema }: EditorProps & Schemas): ReactNode {
  const { name, type } = dataset;
  const [start] = useState({
    input: example?.input === undefined ? blankFor(inputSchema, true) : textOfValue(example.input),
    reference: example?.reference === undefined ? blankFor(outputSchema, false) : textOfValue(example.reference),
  });
  const [texts, setTexts] = useState(start);
  const [tried, setTried] = useState(false);
  const values = { input: valueOfText(texts.input), reference: valueOfText(texts.reference) };
  const save = useChange('datasets', () => {
    const [input = null, reference = null] = [values.input.value, values.reference.value];
    if (!example) return api.addExamples({ params: { name }, body: { examples: [{ input, reference }] } });
    // What was not touched is not sent, so that it keeps any media that the text does not show.
    const body = {
      ...(texts.input !== start.input && { input }),
      ...(texts.reference !== start.reference && { reference }),
    };
    return api.updateExample({ params: { name, id: example.id }, body });
  });
  const submit = (): void => {
    setTried(true);
    if (!values.input.fault && !values.reference.fault) save.mutate(undefined, { onSuccess: close });
  };
  const problems = problemsOf(save.error);
  const fieldProps = (field: 'input' | 'reference'): Pick<FieldProps, 'value' | 'onChange' | 'faults'> => ({
    value: texts[field],
    onChange: (text) => {
      setTexts({ ...texts, [field]: text });
      setTried(false);
    },
    faults:
      tried && values[field].fault
        ? [values[field].fault]
        : problems
            .filter((problem) => problem.field === field)
            .map(({ path, message }) => `${path === '(root)' ? `The ${field}` : path} ${message}`),
  });
  return (
    <Form
      verb={example ? 'Save' : 'Add'}
      submit={submit}
      cancel={close}
      state={{ isPending: save.isPending, error: problems.length > 0 ? null : save.error }}
      disabled={texts.input.text.trim() === ''}
    >
      <Field
        label="Input"
        description={
          type === 'flow' ? 'What the flow is called with.' : 'A prompt, or a request with messages as JSON.'
        }
        schema={inputSchema}
        autoFocus
        {...fieldProps('input')}
      />
      <Field
        label="Reference"
        description="Optional. The right answer, for metrics that compare with one."
        schema={outputSchema}
        {...fieldProps('reference')}
      />
    </Form>
  );
}

function problemsOf(error: Error | null): Validation['problems'] {
  return (error instanceof ApiError && (error.details as Partial<Validation> | null)?.problems) || [];
}

type FieldProps = {
  label: string;
  description: string;
  schema: JsonObject | undefined;
  autoFocus?: boolean;
  value: FieldText;
  onChange: (value: FieldText) => void;
  faults: string[];
};

function Field({ label, description, schema, autoFocus, value, onChange, faults }: FieldProps): ReactNode {
  return (
    <div style={{ position: 'relative' }}>
      <Textarea
        label={label}
        description={description}
        rows={5}
        resize="vertical"
        dir={value.isJson ? 'ltr' : 'auto'}
        spellCheck={!value.isJson}
        autoFocus={autoFocus}
        data-autofocus={autoFocus}
        styles={{
          input: value.isJson ? { fontFamily: 'var(--mantine-font-family-monospace)', fontSize: 13 } : {},
          error: { whiteSpace: 'pre-line' },
        }}
        value={value.text}
        onChange={(event) => onChange({ ...value, text: event.target.value })}
        error={faults.slice(0, 20).join('\n')}
        errorProps={{ role: 'alert' }}
      />
      <SegmentedControl
        aria-label={`Form of the ${label.toLowerCase()}`}
        size="xs"
        pos="absolute"
        top={6}
        right={0}
        data={['Text', 'JSON']}
        value={value.isJson ? 'JSON' : 'Text'}
        onChange={(form) => onChange({ ...value, isJson: form === 'JSON' })}
      />
      {schema && (
        <Disclosure summary="Schema">
          <JsonView value={schema} />
        </Disclosure>
      )}
    </div>
  );
}
