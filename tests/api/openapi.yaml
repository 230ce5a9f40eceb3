openapi: 3.1.0
info:
  title: rmserver
  version: 0.2.0
  description: Report an observation, get the next level.
paths:
  /api/v1/audit:
    get:
      operationId: read_service_audit
      description: The audit entries of users, keys, studies and schedules, oldest
        first.
      summary: Read service audit
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      tags:
      - audit
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/designs/decision-table:
    post:
      operationId: compute_decision_table
      description: The decision table of a boin or three_plus_three design. Nothing
        is stored.
      summary: Compute decision table
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - designs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DecisionTableRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DecisionRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/forecasts:
    post:
      operationId: request_all_forecasts
      description: Queue a forecast for each eligible active trial that has changed
        since its last.
      summary: Request all forecasts
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - forecasts
      security:
      - key: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastAllResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/forecasts/{forecast_id}:
    get:
      operationId: read_forecast
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Read forecast
      parameters:
      - in: path
        name: forecast_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - forecasts
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups:
    get:
      operationId: list_groups
      description: Newest first.
      summary: List groups
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      tags:
      - groups
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupSummaryPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_group
      description: The creator of a blinded group is blinded too.
      summary: Create group
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateGroupRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}:
    get:
      operationId: read_group
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Read group
      parameters:
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/analysis:
    get:
      operationId: analyse_group
      description: Each arm's fits, and their ratios to the reference's; 403 for a
        blinded caller.
      summary: Analyse group
      parameters:
      - in: query
        name: confidence
        schema:
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        description: The confidence level of the intervals. Defaults to the reference's.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: reference
        schema:
          maxLength: 200
          minLength: 1
          type: string
        description: The name of the arm with which the others are compared. Defaults
          to the first.
      - in: query
        name: target
        schema:
          maximum: 1.0e+100
          minimum: -1.0e+100
          type: number
        description: The target at which every arm is analysed. Defaults to each arm's
          own.
      tags:
      - groups
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupAnalysis'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/audit:
    get:
      operationId: read_group_audit
      description: Creation, imports and unblinding, oldest first. Steps are in each
        arm's audit trail.
      summary: Read group audit
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      tags:
      - groups
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/corrections:
    post:
      operationId: correct_outcome
      description: Correct a subject's outcome without unblinding. A retry gets 200.
      summary: Correct outcome
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OutcomeCorrectionRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecord'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/enrollments:
    get:
      operationId: list_enrollments
      description: Oldest first. `arm`, `step`, `level` and `reason` are absent for
        a blinded caller.
      summary: List enrollments
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: query
        name: status
        schema:
          const: pending
          type: string
        description: Only the subjects with no outcome.
      tags:
      - groups
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: enroll_subject
      description: Allocate the subject to an arm and assign its level. A retry gets
        200.
      summary: Enroll subject
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EnrollmentRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecord'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/export.csv:
    get:
      operationId: export_group_csv
      description: One row for each observation, with its arm. The file can be imported
        again.
      summary: Export group csv
      parameters:
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      security:
      - key: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/import:
    post:
      operationId: import_group
      description: Import a file with an arm or participant column atomically, into
        arms with no steps.
      summary: Import group
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: query
        name: count_column
        schema:
          default: ''
          description: The heading of the column with the number of subjects in a
            grouped row.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Count Column
          type: string
        description: The heading of the column with the number of subjects in a grouped
          row.
      - in: query
        name: count_meaning
        schema:
          enum:
          - total
          - frequency
          - ignore
          type: string
        description: |-
          `total`: the response is the number of responders among the count. `frequency`: every
          counted subject had the row's response. `ignore`: each row is one subject.
      - in: query
        name: group
        schema:
          const: ''
          default: ''
          description: 'Not available: every arm is read.'
          title: Group
          type: string
        description: 'Not available: every arm is read.'
      - in: query
        name: group_column
        schema:
          default: ''
          description: The heading of the column that identifies the arm or participant.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Group Column
          type: string
        description: The heading of the column that identifies the arm or participant.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: label_column
        schema:
          default: ''
          description: The heading of a second column, such as the condition, that
            labels and divides the arms.
          maxLength: 200
          title: Label Column
          type: string
        description: The heading of a second column, such as the condition, that labels
          and divides the arms.
      - in: query
        name: level_column
        schema:
          default: ''
          description: The heading of the level column, required if it is ambiguous.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Level Column
          type: string
        description: The heading of the level column, required if it is ambiguous.
      - in: query
        name: level_factor
        schema:
          exclusiveMinimum: 0
          maximum: 1.0e+100
          type: number
        description: Multiplies the levels. Required if the file's unit is not the
          trial's.
      - in: query
        name: pool_groups
        schema:
          default: false
          description: Read the rows of several arms or participants as one history.
          title: Pool Groups
          type: boolean
        description: Read the rows of several arms or participants as one history.
      - in: query
        name: positive_label
        schema:
          default: ''
          description: Which of two marks or words is the response 1.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Positive Label
          type: string
        description: Which of two marks or words is the response 1.
      - in: query
        name: response_column
        schema:
          default: ''
          description: The heading of the response column, required if it is ambiguous.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Response Column
          type: string
        description: The heading of the response column, required if it is ambiguous.
      - in: query
        name: sheet
        schema:
          default: ''
          description: The worksheet to read, required if several contain observations.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Sheet
          type: string
        description: The worksheet to read, required if several contain observations.
      - in: query
        name: timezone
        schema:
          default: UTC
          description: The IANA time zone of `observed_at` values that have no UTC
            offset.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Timezone
          type: string
        description: The IANA time zone of `observed_at` values that have no UTC offset.
      tags:
      - groups
      requestBody:
        content:
          text/csv:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GroupImportResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/observations:
    post:
      operationId: submit_outcome
      description: Record an enrolled subject's response, or void it. A retry gets
        200.
      summary: Submit outcome
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OutcomeRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecord'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EnrollmentRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/unblind:
    post:
      operationId: unblind
      description: With `subject`, return its enrollment with the arm and level. Otherwise,
        the group.
      summary: Unblind
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UnblindRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UnblindResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/unblinded:
    post:
      operationId: name_unblinded
      description: Let a user or key see every arm and level. Requires the admin role.
      summary: Name unblinded
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NameUnblindedRequest'
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UnblindingRecord'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UnblindingRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/groups/{group_id}/unblinded/{unblinding_id}/revoke:
    post:
      operationId: revoke_unblinded
      description: End a permission, which stays on record. Requires the admin role.
      summary: Revoke unblinded
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: group_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: unblinding_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - groups
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UnblindingRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/keys:
    get:
      operationId: list_keys
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: List keys
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      tags:
      - keys
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_key
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Create key
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - keys
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateKeyRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CreateKeyResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/keys/{key_id}/revoke:
    post:
      operationId: revoke_key
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Revoke key
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: key_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - keys
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeyRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/readiness:
    get:
      operationId: check_readiness
      description: 'Report the database, the broker, the workers and beat: 503 if
        any is unavailable.'
      summary: Check readiness
      tags:
      - readiness
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/schedules:
    get:
      operationId: list_schedules
      description: Newest first.
      summary: List schedules
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      tags:
      - schedules
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScheduleRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_schedule
      description: A study's runs are listed at /studies?schedule={id}.
      summary: Create schedule
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - schedules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateScheduleRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScheduleRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/schedules/{schedule_id}:
    get:
      operationId: read_schedule
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Read schedule
      parameters:
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - schedules
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScheduleRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    delete:
      operationId: delete_schedule
      description: The studies that the schedule created are kept.
      summary: Delete schedule
      parameters:
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - schedules
      security:
      - key: []
      responses:
        '204':
          description: No response body
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/schedules/{schedule_id}/pause:
    post:
      operationId: pause_schedule
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Pause schedule
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - schedules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScheduleRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/schedules/{schedule_id}/resume:
    post:
      operationId: resume_schedule
      description: Runs missed during the pause are skipped.
      summary: Resume schedule
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: schedule_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - schedules
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ScheduleRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies:
    get:
      operationId: list_studies
      description: Newest first.
      summary: List studies
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: query
        name: schedule
        schema:
          format: uuid
          type: string
        description: Only the runs of this schedule.
      - in: query
        name: status
        schema:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          type: string
      tags:
      - studies
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StudyListItemPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_study
      description: Queue the study. Workers run it asynchronously.
      summary: Create study
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - studies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateStudyRequest'
        required: true
      security:
      - key: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StudyRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/{study_id}:
    get:
      operationId: read_study
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Read study
      parameters:
      - in: path
        name: study_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - studies
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StudyRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/{study_id}/cancel:
    post:
      operationId: cancel_study
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Cancel study
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: study_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - studies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StudyRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/{study_id}/results:
    get:
      operationId: read_study_results
      description: One entry for each design and scenario; 409 unless the study has
        succeeded.
      summary: Read study results
      parameters:
      - in: path
        name: study_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - studies
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PairResultPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/{study_id}/results.csv:
    get:
      operationId: export_study_results
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Export study results
      parameters:
      - in: query
        name: by_level
        schema:
          default: false
          description: Export a row for every level, at the last step. This overrides
            `by_step`.
          title: By Level
          type: boolean
        description: Export a row for every level, at the last step. This overrides
          `by_step`.
      - in: query
        name: by_step
        schema:
          default: false
          description: Export a row for every checkpoint instead of the last step
            only.
          title: By Step
          type: boolean
        description: Export a row for every checkpoint instead of the last step only.
      - in: path
        name: study_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - studies
      security:
      - key: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/{study_id}/sample-size:
    get:
      operationId: read_sample_sizes
      description: The minimum sample size at which each design reaches the requested
        precision.
      summary: Read sample sizes
      parameters:
      - in: query
        name: median_error
        schema:
          exclusiveMinimum: 0
          type: number
      - in: query
        name: power
        schema:
          exclusiveMaximum: 1
          minimum: 0.1
          type: number
        description: The power to detect the study's `ratio`. The sample size is then
          that of each arm.
      - in: query
        name: rmse
        schema:
          exclusiveMinimum: 0
          type: number
      - in: path
        name: study_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: width
        schema:
          exclusiveMinimum: 0
          type: number
        description: The interval's mean width.
      tags:
      - studies
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SampleSizePage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/ready-made:
    get:
      operationId: list_ready_made_studies
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: List ready made studies
      tags:
      - studies
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReadyMadeStudyRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/studies/ready-made/{key}:
    post:
      operationId: create_ready_made_study
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Create ready made study
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: key
        schema:
          type: string
        required: true
      tags:
      - studies
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SeedRequest'
      security:
      - key: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StudyRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials:
    get:
      operationId: list_trials
      description: Newest first.
      summary: List trials
      parameters:
      - in: query
        name: archived
        schema:
          default: false
          title: Archived
          type: boolean
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: query
        name: search
        schema:
          default: ''
          description: A case-insensitive substring of the name.
          maxLength: 200
          title: Search
          type: string
        description: A case-insensitive substring of the name.
      - in: query
        name: simulated
        schema:
          type: boolean
      - in: query
        name: status
        schema:
          enum:
          - active
          - paused
          - finished
          type: string
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_trial
      description: The response has the first level. Only an amendment changes the
        design.
      summary: Create trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateTrialRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}:
    get:
      operationId: read_trial
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Read trial
      parameters:
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    patch:
      operationId: rename_trial
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Rename trial
      parameters:
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedNameRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/amendments:
    get:
      operationId: list_amendments
      description: Oldest first.
      summary: List amendments
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AmendmentRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: amend_trial
      description: Change the sample size or the stopping width. An identical retry
        returns 200.
      summary: Amend trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AmendmentRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/analysis:
    get:
      operationId: analyse_trial
      description: Fits that do not depend on the trial's method, with the table of
        levels.
      summary: Analyse trial
      parameters:
      - in: query
        name: confidence
        schema:
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          type: number
        description: The confidence level of the intervals. Defaults to the design's.
      - in: query
        name: level
        schema:
          maximum: 1.0e+100
          minimum: -1.0e+100
          type: number
        description: Each fit gives the mean response at this level.
      - in: query
        name: quantiles
        schema:
          description: |-
            Comma-separated fractions of the way from the lower plateau to the upper one, such as
            0.1,0.5,0.9. Each fit gives the level at each.
          title: Quantiles
          type: string
        description: |-
          Comma-separated fractions of the way from the lower plateau to the upper one, such as
          0.1,0.5,0.9. Each fit gives the level at each.
      - in: query
        name: sided
        schema:
          default: two
          description: '`upper` and `lower` give one-sided bounds, and need a confidence
            above 0.5.'
          enum:
          - two
          - upper
          - lower
          title: Sided
          type: string
        description: '`upper` and `lower` give one-sided bounds, and need a confidence
          above 0.5.'
      - in: query
        name: target
        schema:
          maximum: 1.0e+100
          minimum: -1.0e+100
          type: number
        description: |-
          The target probability or mean response, or with the objective curve a fraction of the way
          between the plateaus. Defaults to the design's.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Analysis'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/archive:
    post:
      operationId: archive_trial
      description: Hide the trial from lists and make it read-only. An active trial
        is paused.
      summary: Archive trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/assignments:
    get:
      operationId: list_assignments
      description: In step order. A step that was recorded in one call has no assignment.
      summary: List assignments
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: query
        name: status
        schema:
          enum:
          - pending
          - recorded
          type: string
        description: A void step is recorded.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AssignmentRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_assignments
      description: All of the steps, or none. An identical retry returns 200 and the
        same levels.
      summary: Create assignments
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AssignmentRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AssignmentsResponse'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AssignmentsResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/audit:
    get:
      operationId: read_trial_audit
      description: The trial's audit entries, oldest first.
      summary: Read trial audit
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/clone:
    post:
      operationId: clone_trial
      description: Create a trial with the same design and no observations.
      summary: Clone trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PatchedNameRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/export.csv:
    get:
      operationId: export_csv
      description: The observations, with corrections applied. The file can be imported
        again.
      summary: Export csv
      parameters:
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/export.json:
    get:
      operationId: export_json
      description: 'The whole record: design, observations, corrections and audit
        trail.'
      summary: Export json
      parameters:
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialExport'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/finish:
    post:
      operationId: finish_trial
      description: Finish the trial permanently. Its observations can still be corrected.
      summary: Finish trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReasonRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/forecasts:
    get:
      operationId: list_forecasts
      description: Newest first.
      summary: List forecasts
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: request_forecast
      description: Queue a forecast, or return the existing one if it is unfinished
        or up to date.
      summary: Request forecast
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ForecastRequest'
      security:
      - key: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForecastRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/import:
    post:
      operationId: import_history
      description: Import a CSV, TSV or xlsx file atomically. With `first_step`, append
        it.
      summary: Import history
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: query
        name: count_column
        schema:
          default: ''
          description: The heading of the column with the number of subjects in a
            grouped row.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Count Column
          type: string
        description: The heading of the column with the number of subjects in a grouped
          row.
      - in: query
        name: count_meaning
        schema:
          enum:
          - total
          - frequency
          - ignore
          type: string
        description: |-
          `total`: the response is the number of responders among the count. `frequency`: every
          counted subject had the row's response. `ignore`: each row is one subject.
      - in: query
        name: first_step
        schema:
          maximum: 100000
          minimum: 1
          type: integer
        description: The trial's `next_step`. Required to append to a trial that has
          steps.
      - in: query
        name: group
        schema:
          default: ''
          description: Read only the rows with this value in the group column.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Group
          type: string
        description: Read only the rows with this value in the group column.
      - in: query
        name: group_column
        schema:
          default: ''
          description: The heading of the column that identifies the arm or participant.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Group Column
          type: string
        description: The heading of the column that identifies the arm or participant.
      - in: query
        name: level_column
        schema:
          default: ''
          description: The heading of the level column, required if it is ambiguous.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Level Column
          type: string
        description: The heading of the level column, required if it is ambiguous.
      - in: query
        name: level_factor
        schema:
          exclusiveMinimum: 0
          maximum: 1.0e+100
          type: number
        description: Multiplies the levels. Required if the file's unit is not the
          trial's.
      - in: query
        name: pool_groups
        schema:
          default: false
          description: Read the rows of several arms or participants as one history.
          title: Pool Groups
          type: boolean
        description: Read the rows of several arms or participants as one history.
      - in: query
        name: positive_label
        schema:
          default: ''
          description: Which of two marks or words is the response 1.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Positive Label
          type: string
        description: Which of two marks or words is the response 1.
      - in: query
        name: repeated_rows
        schema:
          enum:
          - skip
          - import
          type: string
        description: What to do with leading rows that repeat steps on record.
      - in: query
        name: response_column
        schema:
          default: ''
          description: The heading of the response column, required if it is ambiguous.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Response Column
          type: string
        description: The heading of the response column, required if it is ambiguous.
      - in: query
        name: sheet
        schema:
          default: ''
          description: The worksheet to read, required if several contain observations.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Sheet
          type: string
        description: The worksheet to read, required if several contain observations.
      - in: query
        name: timezone
        schema:
          default: UTC
          description: The IANA time zone of `observed_at` values that have no UTC
            offset.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Timezone
          type: string
        description: The IANA time zone of `observed_at` values that have no UTC offset.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          text/csv:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImportResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/lock:
    post:
      operationId: lock_trial
      description: Prevent corrections to a finished trial.
      summary: Lock trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/observations:
    get:
      operationId: list_observations
      description: In step ordering, with corrections applied and shown.
      summary: List observations
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ObservationRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: submit_observation
      description: 201 after the commit. An identical retry returns 200 and the original
        response.
      summary: Submit observation
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ObservationRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ObservationResponse'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ObservationResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/observations/{step}/corrections:
    post:
      operationId: correct_observation
      description: The original values are kept. The response has the recomputed next
        level.
      summary: Correct observation
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: step
        schema:
          type: integer
        required: true
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CorrectionRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ObservationResponse'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ObservationResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/observations/batch:
    post:
      operationId: submit_observations
      description: All of the results, or none. An identical retry returns 200 and
        the original response.
      summary: Submit observations
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BatchRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchResponse'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/pathways:
    get:
      operationId: list_pathways
      description: The level that follows each possible outcome of the next cohorts,
        depth first.
      summary: List pathways
      parameters:
      - in: query
        name: cohorts
        schema:
          default: 2
          description: The number of cohorts to look ahead. The first is the remainder
            of the current cohort.
          maximum: 9
          minimum: 1
          title: Cohorts
          type: integer
        description: The number of cohorts to look ahead. The first is the remainder
          of the current cohort.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PathwayRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/pause:
    post:
      operationId: pause_trial
      description: Reject new steps until the trial is resumed. A pending step still
        takes its result.
      summary: Pause trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReasonRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/plates:
    get:
      operationId: list_plates
      description: Oldest first.
      summary: List plates
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlateSummaryPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_plate
      description: Assign a step to each well. An identical retry returns 200 and
        the same plate.
      summary: Create plate
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PlateRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlateRecord'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlateRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/plates/{number}:
    get:
      operationId: get_plate
      description: The step, level and result of each well.
      summary: Get plate
      parameters:
      - in: path
        name: number
        schema:
          type: integer
        required: true
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlateRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/plates/{number}/results:
    post:
      operationId: upload_plate_results
      description: 'Record a reader''s grid, or a list by well or step: all or none.
        A retry returns 200.'
      summary: Upload plate results
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: query
        name: block
        schema:
          default: ''
          description: The number of the grid or list to read, required if the file
            has several.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Block
          type: string
        description: The number of the grid or list to read, required if the file
          has several.
      - in: query
        name: confirm_plate
        schema:
          default: false
          description: Read the file although it names another plate, or repeats another
            plate's results.
          title: Confirm Plate
          type: boolean
        description: Read the file although it names another plate, or repeats another
          plate's results.
      - in: query
        name: levels
        schema:
          enum:
          - assigned
          - file
          type: string
        description: Which levels were given, required if the file's differ from the
          assigned ones.
      - in: path
        name: number
        schema:
          type: integer
        required: true
      - in: query
        name: positive_label
        schema:
          default: ''
          description: Which of two marks or words is the response 1.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Positive Label
          type: string
        description: Which of two marks or words is the response 1.
      - in: query
        name: preview
        schema:
          default: false
          description: Read the file, and store nothing.
          title: Preview
          type: boolean
        description: Read the file, and store nothing.
      - in: query
        name: response_column
        schema:
          default: ''
          description: The heading of a list's response column, required if it is
            ambiguous.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Response Column
          type: string
        description: The heading of a list's response column, required if it is ambiguous.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: unread
        schema:
          enum:
          - pending
          - void
          type: string
        description: What becomes of a step whose cell is empty or not a number, such
          as OVRFLW.
      tags:
      - trials
      requestBody:
        content:
          text/csv:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadResponse'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/plates/{number}/worklist.csv:
    get:
      operationId: export_worklist
      description: The level of each well, for a liquid handler.
      summary: Export worklist
      parameters:
      - in: path
        name: number
        schema:
          type: integer
        required: true
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/preview:
    get:
      operationId: preview_response
      description: The advice that would follow this response. Nothing is stored.
      summary: Preview response
      parameters:
      - in: query
        name: level
        schema:
          maximum: 1.0e+100
          minimum: -1.0e+100
          type: number
        description: The level that would be applied. Defaults to the advised level.
      - in: query
        name: response
        schema:
          maximum: 1.0e+100
          minimum: -1.0e+100
          title: Response
          type:
          - number
          - boolean
        required: true
      - in: query
        name: step
        schema:
          exclusiveMaximum: 2147483648
          minimum: 1
          type: integer
        description: A pending step. Defaults to the next step.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AdviceResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/results:
    post:
      operationId: upload_step_results
      description: 'Record a list of results by step: all or none. A retry returns
        200.'
      summary: Upload step results
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: query
        name: block
        schema:
          default: ''
          description: The number of the grid or list to read, required if the file
            has several.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Block
          type: string
        description: The number of the grid or list to read, required if the file
          has several.
      - in: query
        name: confirm_plate
        schema:
          default: false
          description: Read the file although it names another plate, or repeats another
            plate's results.
          title: Confirm Plate
          type: boolean
        description: Read the file although it names another plate, or repeats another
          plate's results.
      - in: query
        name: levels
        schema:
          enum:
          - assigned
          - file
          type: string
        description: Which levels were given, required if the file's differ from the
          assigned ones.
      - in: query
        name: positive_label
        schema:
          default: ''
          description: Which of two marks or words is the response 1.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Positive Label
          type: string
        description: Which of two marks or words is the response 1.
      - in: query
        name: preview
        schema:
          default: false
          description: Read the file, and store nothing.
          title: Preview
          type: boolean
        description: Read the file, and store nothing.
      - in: query
        name: response_column
        schema:
          default: ''
          description: The heading of a list's response column, required if it is
            ambiguous.
          maxLength: 200
          pattern: ^[^\x00]*$
          title: Response Column
          type: string
        description: The heading of a list's response column, required if it is ambiguous.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      - in: query
        name: unread
        schema:
          enum:
          - pending
          - void
          type: string
        description: What becomes of a step whose cell is empty or not a number, such
          as OVRFLW.
      tags:
      - trials
      requestBody:
        content:
          text/csv:
            schema:
              type: string
              format: binary
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              type: object
              properties:
                file:
                  type: string
                  format: binary
              required:
              - file
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadResponse'
          description: ''
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/resume:
    post:
      operationId: resume_trial
      description: Accept observations again, after a pause or a safety stop.
      summary: Resume trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReasonRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/simulate:
    post:
      operationId: simulate_steps
      description: Sample observations from a simulated trial's scenario.
      summary: Simulate steps
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SimulateRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/unarchive:
    post:
      operationId: unarchive_trial
      description: Show the trial in lists and allow changes again.
      summary: Unarchive trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OptionalReasonRequest'
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/trials/{trial_id}/unlock:
    post:
      operationId: unlock_trial
      description: Allow corrections to a locked trial again. Requires the admin role.
      summary: Unlock trial
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: trial_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - trials
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReasonRequest'
        required: true
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrialRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/webhooks:
    get:
      operationId: list_webhooks
      description: Newest first.
      summary: List webhooks
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      tags:
      - webhooks
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    post:
      operationId: create_webhook
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Create webhook
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/CreateWebhookRequest'
        required: true
      security:
      - key: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CreateWebhookResponse'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/webhooks/{webhook_id}:
    get:
      operationId: read_webhook
      description: Every `post` handler honors the `Idempotency-Key` header.
      summary: Read webhook
      parameters:
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - webhooks
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/WebhookRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
    delete:
      operationId: delete_webhook
      description: Its pending deliveries are cancelled.
      summary: Delete webhook
      parameters:
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - webhooks
      security:
      - key: []
      responses:
        '204':
          description: No response body
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/webhooks/{webhook_id}/deliveries:
    get:
      operationId: list_deliveries
      description: Newest first.
      summary: List deliveries
      parameters:
      - in: query
        name: cursor
        schema:
          default: ''
          description: An opaque position, taken from the URL in `next`.
          maxLength: 200
          title: Cursor
          type: string
        description: An opaque position, taken from the URL in `next`.
      - in: query
        name: limit
        schema:
          default: 100
          description: The maximum number of results per page.
          maximum: 1000
          minimum: 1
          title: Limit
          type: integer
        description: The maximum number of results per page.
      - in: query
        name: status
        schema:
          enum:
          - pending
          - succeeded
          - failed
          - cancelled
          type: string
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - webhooks
      security:
      - key: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeliveryRecordPage'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/webhooks/{webhook_id}/deliveries/{delivery_id}/retry:
    post:
      operationId: retry_delivery
      description: Send the delivery again now, with the same `webhook-id` and body.
      summary: Retry delivery
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: delivery_id
        schema:
          type: string
          format: uuid
        required: true
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - webhooks
      security:
      - key: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeliveryRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
  /api/v1/webhooks/{webhook_id}/test:
    post:
      operationId: test_webhook
      description: Queue a `webhook.test` event.
      summary: Test webhook
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
          minLength: 1
          maxLength: 255
        description: A retry with the same key and body returns the first response.
      - in: path
        name: webhook_id
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - webhooks
      security:
      - key: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DeliveryRecord'
          description: ''
        4XX:
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: '`code` identifies the error.'
components:
  schemas:
    Adam:
      additionalProperties: false
      description: Steps whose size is given in the level's unit, independent of the
        response's unit.
      properties:
        name:
          const: adam
          default: adam
          title: Name
          type: string
        gain:
          description: The size of the first step.
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Gain
          type: number
        decay:
          default: 0.75
          description: The steps decrease as 1 / n^decay.
          maximum: 10
          minimum: 0
          title: Decay
          type: number
        beta1:
          default: 0.9
          description: The decay rate of the residual's moving average; 0 for RMSProp.
          exclusiveMaximum: 1
          minimum: 0
          title: Beta1
          type: number
        beta2:
          default: 0.999
          description: The decay rate of the squared residual's moving average.
          exclusiveMaximum: 1
          minimum: 0
          title: Beta2
          type: number
      required:
      - name
      - gain
      title: Adam
      type: object
    Adaptive:
      additionalProperties: false
      description: Robbins–Monro that estimates its own gain. It has no options.
      properties:
        name:
          const: adaptive
          default: adaptive
          title: Name
          type: string
      required:
      - name
      title: Adaptive
      type: object
    AdviceResponse:
      description: A trial's status, next level and estimate. A finished trial has
        no next step or level.
      properties:
        status:
          enum:
          - active
          - paused
          - finished
          title: Status
          type: string
        next_step:
          anyOf:
          - type: integer
          - type: 'null'
          title: Next Step
        next_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Also null while the design waits for pending results.
          title: Next Level
        pending:
          description: The number of assigned steps that have no result.
          title: Pending
          type: integer
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          title: Stop Reason
        selected_level:
          anyOf:
          - type: number
          - type: 'null'
          description: With the objective mtd, the dose that is selected if the trial
            ends now.
          title: Selected Level
        by_level:
          anyOf:
          - items:
              $ref: '#/components/schemas/LevelRecord'
            type: array
          - type: 'null'
          description: Null unless the objective is mtd.
          title: By Level
        estimate:
          $ref: '#/components/schemas/EstimateRecord'
        warnings:
          items:
            $ref: '#/components/schemas/WarningRecord'
          title: Warnings
          type: array
        simulated:
          title: Simulated
          type: boolean
      required:
      - status
      - next_step
      - next_level
      - pending
      - stop_reason
      - selected_level
      - by_level
      - estimate
      - warnings
      - simulated
      title: AdviceResponse
      type: object
    AmendmentRecord:
      properties:
        event:
          title: Event
          type: integer
        after_step:
          title: After Step
          type: integer
        before:
          additionalProperties:
            anyOf:
            - type: integer
            - type: number
            - type: 'null'
          title: Before
          type: object
        after:
          additionalProperties:
            anyOf:
            - type: integer
            - type: number
            - type: 'null'
          title: After
          type: object
        reason:
          title: Reason
          type: string
        recorded_at:
          format: date-time
          title: Recorded At
          type: string
        recorded_by:
          title: Recorded By
          type: string
      required:
      - event
      - after_step
      - before
      - after
      - reason
      - recorded_at
      - recorded_by
      title: AmendmentRecord
      type: object
    AmendmentRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/AmendmentRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: AmendmentRecordPage
      type: object
    AmendmentRequest:
      additionalProperties: false
      properties:
        max_observations:
          anyOf:
          - maximum: 100000
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: The new sample size. Null removes the limit; omit it to keep
            the current one.
          title: Max Observations
        stop_width:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: The new stopping width. Null removes the rule; omit it to keep
            the current one.
          title: Stop Width
        reason:
          maxLength: 2000
          minLength: 1
          title: Reason
          type: string
      required:
      - reason
      title: AmendmentRequest
      type: object
    Analysis:
      description: Fits to a trial's observations. `curves` omits the fits that have
        no curve.
      properties:
        target:
          anyOf:
          - type: number
          - type: 'null'
          title: Target
        confidence:
          title: Confidence
          type: number
        sided:
          enum:
          - two
          - upper
          - lower
          title: Sided
          type: string
        level:
          anyOf:
          - type: number
          - type: 'null'
          title: Level
        observations:
          title: Observations
          type: integer
        excluded_outliers:
          description: The number of outlying readings that the fits ignore. `levels`
            includes them.
          title: Excluded Outliers
          type: integer
        fits:
          additionalProperties:
            $ref: '#/components/schemas/Fit'
          title: Fits
          type: object
        levels:
          items:
            $ref: '#/components/schemas/LevelSummary'
          title: Levels
          type: array
        curves:
          additionalProperties:
            $ref: '#/components/schemas/FittedCurve'
          title: Curves
          type: object
      required:
      - target
      - confidence
      - sided
      - level
      - observations
      - excluded_outliers
      - fits
      - levels
      - curves
      title: Analysis
      type: object
    ArmAnalysis:
      properties:
        name:
          title: Name
          type: string
        labels:
          additionalProperties:
            type: string
          title: Labels
          type: object
        target:
          anyOf:
          - type: number
          - type: 'null'
          title: Target
        observations:
          title: Observations
          type: integer
        excluded_outliers:
          title: Excluded Outliers
          type: integer
        estimate:
          $ref: '#/components/schemas/Quantity'
          description: The estimate of the arm's own method.
        fits:
          additionalProperties:
            $ref: '#/components/schemas/Fit'
          title: Fits
          type: object
      required:
      - name
      - labels
      - target
      - observations
      - excluded_outliers
      - estimate
      - fits
      title: ArmAnalysis
      type: object
    ArmRecord:
      properties:
        name:
          title: Name
          type: string
        trial:
          description: For a blinded caller, this trial does not exist.
          format: uuid
          title: Trial
          type: string
        labels:
          additionalProperties:
            type: string
          title: Labels
          type: object
        status:
          anyOf:
          - enum:
            - active
            - paused
            - finished
            type: string
          - type: 'null'
          default: null
          title: Status
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          default: null
          title: Stop Reason
        observations:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
          title: Observations
        pending:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
          title: Pending
        estimate:
          anyOf:
          - $ref: '#/components/schemas/EstimateRecord'
          - type: 'null'
          default: null
      required:
      - name
      - trial
      - labels
      title: ArmRecord
      type: object
    ArmRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        design:
          anyOf:
          - $ref: '#/components/schemas/Design'
          - type: 'null'
          default: null
          description: The design of a new trial. Defaults to the group's `design`.
        trial:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          default: null
          description: An existing trial, instead of a design.
          title: Trial
        labels:
          additionalProperties:
            maxLength: 200
            type: string
          description: 'Values by which arms are summarized, such as {"condition":
            "masked"}.'
          maxProperties: 10
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Labels
          type: object
      required:
      - name
      title: ArmRequest
      type: object
    AssignedLevel:
      properties:
        step:
          title: Step
          type: integer
        level:
          title: Level
          type: number
        subject:
          title: Subject
          type: string
        data:
          additionalProperties:
            type: string
          title: Data
          type: object
      required:
      - step
      - level
      - subject
      - data
      title: AssignedLevel
      type: object
    AssignmentRecord:
      properties:
        step:
          title: Step
          type: integer
        level:
          title: Level
          type: number
        subject:
          title: Subject
          type: string
        data:
          additionalProperties:
            type: string
          title: Data
          type: object
        status:
          enum:
          - pending
          - recorded
          title: Status
          type: string
        event:
          description: Orders the trial's assignments, results, corrections and amendments.
          title: Event
          type: integer
        engine_version:
          title: Engine Version
          type: integer
        assigned_at:
          format: date-time
          title: Assigned At
          type: string
        recorded_at:
          format: date-time
          title: Recorded At
          type: string
        recorded_by:
          title: Recorded By
          type: string
      required:
      - step
      - level
      - subject
      - data
      - status
      - event
      - engine_version
      - assigned_at
      - recorded_at
      - recorded_by
      title: AssignmentRecord
      type: object
    AssignmentRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/AssignmentRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: AssignmentRecordPage
      type: object
    AssignmentRequest:
      additionalProperties: false
      properties:
        step:
          description: The trial's `next_step`, which the first assignment gets. It
            makes the request idempotent.
          exclusiveMaximum: 2147483648
          minimum: 1
          title: Step
          type: integer
        count:
          default: 1
          maximum: 1536
          minimum: 1
          title: Count
          type: integer
        subjects:
          anyOf:
          - items:
              maxLength: 200
              type: string
            maxItems: 1536
            type: array
          - type: 'null'
          default: null
          description: The id of each subject or sample.
          title: Subjects
        data:
          anyOf:
          - items:
              additionalProperties:
                maxLength: 2000
                type: string
              maxProperties: 50
              propertyNames:
                maxLength: 200
                minLength: 1
              type: object
            maxItems: 1536
            type: array
          - type: 'null'
          default: null
          description: Extra text fields of each step, such as the well. Its result
            inherits them.
          title: Data
        assigned_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          default: null
          description: When follow-up began, if not now. Pending subjects count as
            they stood at that time.
          title: Assigned At
      required:
      - step
      title: AssignmentRequest
      type: object
    AssignmentsResponse:
      properties:
        assignments:
          items:
            $ref: '#/components/schemas/AssignedLevel'
          title: Assignments
          type: array
      required:
      - assignments
      title: AssignmentsResponse
      type: object
    AttemptRecord:
      properties:
        at:
          description: When the attempt ended.
          format: date-time
          title: At
          type: string
        response_status:
          anyOf:
          - type: integer
          - type: 'null'
          title: Response Status
        error:
          description: Empty if the attempt succeeded.
          title: Error
          type: string
        duration_seconds:
          anyOf:
          - type: number
          - type: 'null'
          description: Null if the worker stopped during the attempt.
          title: Duration Seconds
      required:
      - at
      - response_status
      - error
      - duration_seconds
      title: AttemptRecord
      type: object
    AuditRecord:
      properties:
        id:
          title: Id
          type: integer
        at:
          format: date-time
          title: At
          type: string
        actor:
          title: Actor
          type: string
        action:
          title: Action
          type: string
        target:
          title: Target
          type: string
        before:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Before
        after:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: After
        reason:
          title: Reason
          type: string
      required:
      - id
      - at
      - actor
      - action
      - target
      - before
      - after
      - reason
      title: AuditRecord
      type: object
    AuditRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/AuditRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: AuditRecordPage
      type: object
    BatchRequest:
      additionalProperties: false
      properties:
        observations:
          description: Pending steps in any order, and new steps that count on from
            `next_step`.
          items:
            $ref: '#/components/schemas/ObservationRequest'
          maxItems: 1536
          minItems: 1
          title: Observations
          type: array
      required:
      - observations
      title: BatchRequest
      type: object
    BatchResponse:
      description: The values of a batch's steps, in step order, and the trial's advice
        after the batch.
      properties:
        status:
          enum:
          - active
          - paused
          - finished
          title: Status
          type: string
        next_step:
          anyOf:
          - type: integer
          - type: 'null'
          title: Next Step
        next_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Also null while the design waits for pending results.
          title: Next Level
        pending:
          description: The number of assigned steps that have no result.
          title: Pending
          type: integer
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          title: Stop Reason
        selected_level:
          anyOf:
          - type: number
          - type: 'null'
          description: With the objective mtd, the dose that is selected if the trial
            ends now.
          title: Selected Level
        by_level:
          anyOf:
          - items:
              $ref: '#/components/schemas/LevelRecord'
            type: array
          - type: 'null'
          description: Null unless the objective is mtd.
          title: By Level
        estimate:
          $ref: '#/components/schemas/EstimateRecord'
        warnings:
          items:
            $ref: '#/components/schemas/WarningRecord'
          title: Warnings
          type: array
        simulated:
          title: Simulated
          type: boolean
        observations:
          items:
            $ref: '#/components/schemas/BatchStep'
          title: Observations
          type: array
      required:
      - status
      - next_step
      - next_level
      - pending
      - stop_reason
      - selected_level
      - by_level
      - estimate
      - warnings
      - simulated
      - observations
      title: BatchResponse
      type: object
    BatchStep:
      properties:
        level:
          title: Level
          type: number
        response:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          title: Response
        void:
          title: Void
          type: boolean
        step:
          title: Step
          type: integer
        advised_level:
          title: Advised Level
          type: number
      required:
      - level
      - response
      - void
      - step
      - advised_level
      title: BatchStep
      type: object
    Boin:
      additionalProperties: false
      description: The Bayesian optimal interval design for dose escalation.
      properties:
        name:
          const: boin
          default: boin
          title: Name
          type: string
        phi1:
          anyOf:
          - exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
          - type: 'null'
          default: null
          description: The highest rate that is too low. Defaults to 0.6 × target.
          title: Phi1
        phi2:
          anyOf:
          - exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
          - type: 'null'
          default: null
          description: The lowest rate that is too toxic. Defaults to 1.4 × target.
          title: Phi2
      required:
      - name
      title: Boin
      type: object
    Checkpoint:
      properties:
        replicates:
          description: 'The number of runs measured: all at the last step, and at
            most 262,144 at earlier steps.'
          title: Replicates
          type: integer
        bias:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean of estimate − root, over the runs that have both.
          title: Bias
        bias_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Bias Se
        rmse:
          anyOf:
          - type: number
          - type: 'null'
          title: Rmse
        rmse_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Rmse Se
        median_error:
          anyOf:
          - type: number
          - type: 'null'
          description: The median of |estimate − root|.
          title: Median Error
        median_error_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Median Error Se
        coverage:
          anyOf:
          - type: number
          - type: 'null'
          description: The fraction of the reported intervals that contain the root.
          title: Coverage
        coverage_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Coverage Se
        width:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean width of the reported intervals.
          title: Width
        width_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Width Se
        no_estimate:
          anyOf:
          - type: number
          - type: 'null'
          description: The fraction of runs with no estimate.
          title: No Estimate
        no_estimate_se:
          anyOf:
          - type: number
          - type: 'null'
          title: No Estimate Se
        no_interval:
          anyOf:
          - type: number
          - type: 'null'
          description: The fraction of runs with no interval.
          title: No Interval
        no_interval_se:
          anyOf:
          - type: number
          - type: 'null'
          title: No Interval Se
        observations:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean number of observations per run, under the design's
            stopping rules.
          title: Observations
        observations_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Observations Se
        exposure:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean fraction of a run's observations at levels above the
            root.
          title: Exposure
        exposure_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Exposure Se
        limit_ratio:
          anyOf:
          - type: number
          - type: 'null'
          description: The root mean square of each run's error divided by its Cramér–Rao
            bound; 1 is efficient.
          title: Limit Ratio
        limit_ratio_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Limit Ratio Se
        limit:
          anyOf:
          - type: number
          - type: 'null'
          description: The Cramér–Rao bound on the RMSE, for a known curve shape and
            all levels at the root.
          title: Limit
        exact_rmse:
          anyOf:
          - type: number
          - type: 'null'
          description: The exact RMSE of the unconstrained classic method on a linear
            scenario, ignoring bounds.
          title: Exact Rmse
        step:
          title: Step
          type: integer
      required:
      - replicates
      - bias
      - bias_se
      - rmse
      - rmse_se
      - median_error
      - median_error_se
      - coverage
      - coverage_se
      - width
      - width_se
      - no_estimate
      - no_estimate_se
      - no_interval
      - no_interval_se
      - observations
      - observations_se
      - exposure
      - exposure_se
      - limit_ratio
      - limit_ratio_se
      - limit
      - exact_rmse
      - step
      title: Checkpoint
      type: object
    Classic:
      additionalProperties: false
      description: The Robbins–Monro rule, with a user-supplied gain.
      properties:
        name:
          const: classic
          default: classic
          title: Name
          type: string
        gain:
          description: Level per unit of response; optimal near 1 / slope.
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Gain
          type: number
        decay:
          default: 1.0
          description: The gain decreases as 1 / n^decay.
          maximum: 10
          minimum: 0
          title: Decay
          type: number
        offset:
          default: 0.0
          description: Added to n, to damp the first steps.
          maximum: 1000000000.0
          minimum: 0
          title: Offset
          type: number
        average:
          default: false
          description: Estimate by the mean of the levels given.
          title: Average
          type: boolean
      required:
      - name
      - gain
      title: Classic
      type: object
    CohortRecord:
      properties:
        level:
          title: Level
          type: number
        observations:
          title: Observations
          type: integer
        responses:
          title: Responses
          type: integer
      required:
      - level
      - observations
      - responses
      title: CohortRecord
      type: object
    Comparison:
      properties:
        arm:
          title: Arm
          type: string
        reference:
          title: Reference
          type: string
        ratio:
          additionalProperties:
            $ref: '#/components/schemas/Quantity'
          description: 'By fit: the arm''s level divided by the reference''s.'
          title: Ratio
          type: object
        difference:
          additionalProperties:
            $ref: '#/components/schemas/Quantity'
          description: 'By fit: the arm''s level minus the reference''s.'
          title: Difference
          type: object
        estimate_ratio:
          $ref: '#/components/schemas/Quantity'
          description: The ratio of the methods' own estimates.
        estimate_difference:
          $ref: '#/components/schemas/Quantity'
        potency:
          $ref: '#/components/schemas/Potency'
      required:
      - arm
      - reference
      - ratio
      - difference
      - estimate_ratio
      - estimate_difference
      - potency
      title: Comparison
      type: object
    CorrectedValues:
      description: '`subject`, `note` and `data` are present only if the correction
        replaced them.'
      properties:
        level:
          title: Level
          type: number
        response:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          title: Response
        void:
          title: Void
          type: boolean
        subject:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Subject
        note:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Note
        data:
          anyOf:
          - additionalProperties:
              type: string
            type: object
          - type: 'null'
          default: null
          title: Data
      required:
      - level
      - response
      - void
      title: CorrectedValues
      type: object
    CorrectionRecord:
      properties:
        number:
          title: Number
          type: integer
        step:
          title: Step
          type: integer
        event:
          title: Event
          type: integer
        before:
          $ref: '#/components/schemas/CorrectedValues'
        after:
          $ref: '#/components/schemas/CorrectedValues'
        reason:
          title: Reason
          type: string
        level_reason:
          description: Why a level outside the bounds or the move limits was given.
          title: Level Reason
          type: string
        recorded_at:
          format: date-time
          title: Recorded At
          type: string
        recorded_by:
          title: Recorded By
          type: string
      required:
      - number
      - step
      - event
      - before
      - after
      - reason
      - level_reason
      - recorded_at
      - recorded_by
      title: CorrectionRecord
      type: object
    CorrectionRequest:
      additionalProperties: false
      properties:
        response:
          anyOf:
          - type:
            - number
            - boolean
          - type: 'null'
          default: null
          description: The corrected response. Setting it restores a void step.
          title: Response
        level:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: The level that was actually applied.
          title: Level
        level_reason:
          default: ''
          description: Required, besides `reason`, for a level outside the bounds
            or the move limits.
          maxLength: 2000
          title: Level Reason
          type: string
        void:
          anyOf:
          - type: boolean
          - type: 'null'
          default: null
          title: Void
        subject:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          default: null
          title: Subject
        note:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          default: null
          title: Note
        data:
          anyOf:
          - additionalProperties:
              maxLength: 2000
              type: string
            maxProperties: 50
            propertyNames:
              maxLength: 200
              minLength: 1
            type: object
          - type: 'null'
          default: null
          description: Replaces all of the step's extra fields.
          title: Data
        reason:
          maxLength: 2000
          minLength: 1
          title: Reason
          type: string
      required:
      - reason
      title: CorrectionRequest
      type: object
    CreateGroupRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        unit:
          default: ''
          description: The unit of every arm's levels. Defaults to that of the existing
            trials.
          maxLength: 40
          title: Unit
          type: string
        response_name:
          default: ''
          maxLength: 200
          title: Response Name
          type: string
        arms:
          default: []
          description: At least 2, unless an import will create them. The first is
            the reference.
          items:
            $ref: '#/components/schemas/ArmRequest'
          maxItems: 500
          title: Arms
          type: array
        design:
          anyOf:
          - $ref: '#/components/schemas/Design'
          - type: 'null'
          default: null
          description: The design of arms that have none, and of those that an import
            creates.
        blinded:
          default: false
          title: Blinded
          type: boolean
        block_sizes:
          default: []
          description: In subjects, each a multiple of the number of arms. Defaults
            to 2 and 3 times that number.
          items:
            maximum: 5000
            minimum: 1
            type: integer
          maxItems: 20
          title: Block Sizes
          type: array
        strata:
          default: []
          description: The names of the strata, such as sites. Each has its own blocks.
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 200
          title: Strata
          type: array
      required:
      - name
      title: CreateGroupRequest
      type: object
    CreateKeyRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        role:
          $ref: '#/components/schemas/Role'
        trials:
          anyOf:
          - items:
              format: uuid
              type: string
            maxItems: 1000
            minItems: 1
            type: array
          - type: 'null'
          default: null
          description: Restricts the key to these trials. Defaults to all trials.
          title: Trials
        expires_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          default: null
          title: Expires At
      required:
      - name
      - role
      title: CreateKeyRequest
      type: object
    CreateKeyResponse:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        prefix:
          title: Prefix
          type: string
        role:
          enum:
          - viewer
          - operator
          - investigator
          - admin
          title: Role
          type: string
        trials:
          anyOf:
          - items:
              format: uuid
              type: string
            type: array
          - type: 'null'
          title: Trials
        created_at:
          format: date-time
          title: Created At
          type: string
        expires_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Expires At
        revoked_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Revoked At
        last_used_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          description: Updated at most once a minute.
          title: Last Used At
        key:
          anyOf:
          - type: string
          - type: 'null'
          description: The secret. It is never stored, so it is null in the replay
            of an `Idempotency-Key`.
          title: Key
      required:
      - id
      - name
      - prefix
      - role
      - trials
      - created_at
      - expires_at
      - revoked_at
      - last_used_at
      - key
      title: CreateKeyResponse
      type: object
    CreateScheduleRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        cron:
          description: 'Five fields: minute, hour, day of month, month and day of
            week.'
          maxLength: 200
          minLength: 1
          title: Cron
          type: string
        timezone:
          default: UTC
          maxLength: 200
          minLength: 1
          title: Timezone
          type: string
        study:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          default: null
          description: The study to run again, with a new seed each time.
          title: Study
        forecasts:
          default: false
          description: Instead of a study, forecast every active trial that has changed.
          title: Forecasts
          type: boolean
      required:
      - name
      - cron
      title: CreateScheduleRequest
      type: object
    CreateStudyRequest:
      additionalProperties: false
      description: Every design is run against every scenario, `replicates` times,
        for `steps` observations.
      properties:
        steps:
          maximum: 100000
          minimum: 1
          title: Steps
          type: integer
        designs:
          items:
            $ref: '#/components/schemas/Design'
          maxItems: 100
          minItems: 1
          title: Designs
          type: array
        scenarios:
          items:
            discriminator:
              mapping:
                hill: '#/components/schemas/HillScenario'
                linear: '#/components/schemas/LinearScenario'
                logistic: '#/components/schemas/SigmoidScenario'
                probit: '#/components/schemas/SigmoidScenario'
                quadratic: '#/components/schemas/QuadraticScenario'
                table: '#/components/schemas/TableScenario'
              propertyName: curve
            oneOf:
            - $ref: '#/components/schemas/LinearScenario'
            - $ref: '#/components/schemas/SigmoidScenario'
            - $ref: '#/components/schemas/HillScenario'
            - $ref: '#/components/schemas/QuadraticScenario'
            - $ref: '#/components/schemas/TableScenario'
          maxItems: 100
          minItems: 1
          title: Scenarios
          type: array
        replicates:
          maximum: 100000000
          minimum: 1
          title: Replicates
          type: integer
        batch_size:
          anyOf:
          - maximum: 1536
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: The levels that are assigned at once, in each round. A sequential
            method, or a dose escalation, is assigned at most one cohort.
          title: Batch Size
        accrual_per_day:
          anyOf:
          - maximum: 10000.0
            minimum: 0.0001
            type: number
          - type: 'null'
          default: null
          description: The mean rate at which patients arrive, for dose escalations.
          title: Accrual Per Day
        follow_up_days:
          anyOf:
          - exclusiveMinimum: 0
            maximum: 100000.0
            type: number
          - type: 'null'
          default: null
          description: 'With accrual_per_day: the follow-up window of a design that
            has none. Defaults to the longest among the designs, or else to immediate
            results.'
          title: Follow Up Days
        late_toxicity_fraction:
          anyOf:
          - exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
          - type: 'null'
          default: null
          description: 'With accrual_per_day: the fraction of the toxicities that
            occur in the second half of the window. Defaults to 0.5, which is uniform.'
          title: Late Toxicity Fraction
        ratio:
          anyOf:
          - maximum: 1000000.0
            minimum: 1.0e-06
            type: number
          - type: 'null'
          default: null
          description: Adds a second arm to each run, which needs this many times
            the level for the same response. The results then give the power to detect
            that ratio.
          title: Ratio
        seed:
          anyOf:
          - exclusiveMaximum: 9223372036854775808
            minimum: 0
            type: integer
          - type: 'null'
          default: null
          description: The same study and seed give the same results. Defaults to
            a random seed, which is stored.
          title: Seed
        name:
          default: Study
          maxLength: 200
          minLength: 1
          title: Name
          type: string
      required:
      - steps
      - designs
      - scenarios
      - replicates
      title: CreateStudyRequest
      type: object
    CreateTrialRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        unit:
          default: ''
          description: The unit of the levels, such as mg.
          maxLength: 40
          title: Unit
          type: string
        response_name:
          default: ''
          description: What is observed, such as "pain relief" or "absorbance".
          maxLength: 200
          title: Response Name
          type: string
        design:
          $ref: '#/components/schemas/Design'
        scenario:
          anyOf:
          - discriminator:
              mapping:
                hill: '#/components/schemas/HillScenario'
                linear: '#/components/schemas/LinearScenario'
                logistic: '#/components/schemas/SigmoidScenario'
                probit: '#/components/schemas/SigmoidScenario'
                quadratic: '#/components/schemas/QuadraticScenario'
                table: '#/components/schemas/TableScenario'
              propertyName: curve
            oneOf:
            - $ref: '#/components/schemas/LinearScenario'
            - $ref: '#/components/schemas/SigmoidScenario'
            - $ref: '#/components/schemas/HillScenario'
            - $ref: '#/components/schemas/QuadraticScenario'
            - $ref: '#/components/schemas/TableScenario'
          - type: 'null'
          default: null
          description: The true dose-response curve. If set, the trial simulates its
            own observations.
          title: Scenario
      required:
      - name
      - design
      title: CreateTrialRequest
      type: object
    CreateWebhookRequest:
      additionalProperties: false
      properties:
        url:
          description: Its host must be in the server's `RMSERVER_WEBHOOK_HOSTS`.
          maxLength: 2000
          title: Url
          type: string
        events:
          items:
            $ref: '#/components/schemas/WebhookEvent'
          maxItems: 4
          minItems: 1
          title: Events
          type: array
      required:
      - url
      - events
      title: CreateWebhookRequest
      type: object
    CreateWebhookResponse:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        url:
          title: Url
          type: string
        events:
          items:
            $ref: '#/components/schemas/WebhookEvent'
          title: Events
          type: array
        created_by:
          title: Created By
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
        secret:
          anyOf:
          - type: string
          - type: 'null'
          description: The signing secret. It is shown once, and is null in the replay
            of an `Idempotency-Key`.
          title: Secret
      required:
      - id
      - url
      - events
      - created_by
      - created_at
      - secret
      title: CreateWebhookResponse
      type: object
    Crm:
      additionalProperties: false
      description: The continual reassessment method for dose escalation, with the
        power model.
      properties:
        name:
          const: crm
          default: crm
          title: Name
          type: string
        skeleton:
          anyOf:
          - items:
              exclusiveMaximum: 1
              exclusiveMinimum: 0
              type: number
            maxItems: 1000
            type: array
          - type: 'null'
          default: null
          description: The prior rate at each level, increasing. If omitted, it follows
            from half_width and prior_mtd_level.
          title: Skeleton
        half_width:
          anyOf:
          - exclusiveMaximum: 1
            exclusiveMinimum: 0
            type: number
          - type: 'null'
          default: null
          description: Half the width of the indifference interval around the target.
            Defaults to 0.2 × the smaller of target and 1 − target.
          title: Half Width
        prior_mtd_level:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: The level whose prior rate is the target. Defaults to the middle
            one.
          title: Prior Mtd Level
        prior_variance:
          default: 1.34
          description: The variance of the normal prior on β.
          maximum: 25
          minimum: 0.001
          title: Prior Variance
          type: number
      required:
      - name
      title: Crm
      type: object
    CurveParameterRecord:
      description: A parameter of a curve, with its interval at the design's confidence.
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          title: Upper
      required:
      - value
      - lower
      - upper
      title: CurveParameterRecord
      type: object
    Deciles:
      description: The 10th, 50th and 90th percentiles over the simulated runs.
      properties:
        low:
          anyOf:
          - type: number
          - type: 'null'
          title: Low
        median:
          anyOf:
          - type: number
          - type: 'null'
          title: Median
        high:
          anyOf:
          - type: number
          - type: 'null'
          title: High
      required:
      - low
      - median
      - high
      title: Deciles
      type: object
    DecisionRecord:
      description: Toxicity counts at the current level. A limit is null if no count
        meets it.
      properties:
        count:
          description: The number of patients at the current level.
          title: Count
          type: integer
        escalate_max:
          anyOf:
          - type: integer
          - type: 'null'
          title: Escalate Max
        deescalate_min:
          anyOf:
          - type: integer
          - type: 'null'
          title: Deescalate Min
        eliminate_min:
          anyOf:
          - type: integer
          - type: 'null'
          title: Eliminate Min
      required:
      - count
      - escalate_max
      - deescalate_min
      - eliminate_min
      title: DecisionRecord
      type: object
    DecisionRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/DecisionRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: DecisionRecordPage
      type: object
    DecisionTableRequest:
      additionalProperties: false
      properties:
        design:
          $ref: '#/components/schemas/Design'
      required:
      - design
      title: DecisionTableRequest
      type: object
    DeliveryRecord:
      properties:
        id:
          description: The `webhook-id` header of every attempt.
          format: uuid
          title: Id
          type: string
        event:
          title: Event
          type: string
        payload:
          additionalProperties: true
          title: Payload
          type: object
        status:
          enum:
          - pending
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
        attempts:
          description: Oldest first.
          items:
            $ref: '#/components/schemas/AttemptRecord'
          title: Attempts
          type: array
        next_attempt_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Next Attempt At
        created_at:
          format: date-time
          title: Created At
          type: string
      required:
      - id
      - event
      - payload
      - status
      - attempts
      - next_attempt_at
      - created_at
      title: DeliveryRecord
      type: object
    DeliveryRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/DeliveryRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: DeliveryRecordPage
      type: object
    Design:
      additionalProperties: false
      description: What is estimated, which levels are allowed, and how the next level
        is chosen.
      properties:
        response:
          description: The type of response.
          enum:
          - binary
          - continuous
          title: Response
          type: string
        target:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: 'The target mean response: for a binary response, a probability.
            Required, except for kiefer_wolfowitz. With the objective curve, a fraction
            of the way from the lower plateau to the upper one, which defaults to
            0.5.'
          title: Target
        min_level:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: No lower level is advised. Required unless levels is given.
          title: Min Level
        max_level:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: No higher level is advised. Required unless levels is given.
          title: Max Level
        start:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: The first level. Defaults to the lowest with the objective
            mtd, and otherwise to the midpoint of the range on the scale.
          title: Start
        direction:
          default: increasing
          description: How the mean response changes as the level increases.
          enum:
          - increasing
          - decreasing
          title: Direction
          type: string
        scale:
          default: linear
          description: On a log scale the method uses the level's natural logarithm.
          enum:
          - linear
          - log
          title: Scale
          type: string
        resolution:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: Only multiples of it are advised.
          title: Resolution
        levels:
          anyOf:
          - items:
              maximum: 1.0e+100
              minimum: -1.0e+100
              type: number
            maxItems: 1000
            type: array
          - type: 'null'
          default: null
          description: Only these levels, at least 2, are advised.
          title: Levels
        max_increase:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: 'The largest increase from the last level given: a difference,
            or on a log scale a factor above 1.'
          title: Max Increase
        max_decrease:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: 'The largest decrease from the last level given: a difference,
            or on a log scale a factor above 1.'
          title: Max Decrease
        cohort_size:
          default: 1
          description: The number of observations at one level before it changes.
          maximum: 100000
          minimum: 1
          title: Cohort Size
          type: integer
        max_observations:
          anyOf:
          - maximum: 100000
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: Finish after this many observations.
          title: Max Observations
        stop_width:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: Finish once the interval's upper end minus its lower end is
            at most this, in the lab's unit on either scale.
          title: Stop Width
        follow_up_days:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: How long a subject is watched for a toxicity, with the objective
            mtd. Pending subjects then count by the fraction completed.
          title: Follow Up Days
        confidence:
          default: 0.95
          description: The confidence level of the interval.
          exclusiveMaximum: 1
          exclusiveMinimum: 0
          title: Confidence
          type: number
        method:
          default:
            name: adaptive
          description: The method that chooses levels.
          discriminator:
            mapping:
              adam: '#/components/schemas/Adam'
              adaptive: '#/components/schemas/Adaptive'
              boin: '#/components/schemas/Boin'
              classic: '#/components/schemas/Classic'
              crm: '#/components/schemas/Crm'
              joseph: '#/components/schemas/Joseph'
              kesten: '#/components/schemas/Kesten'
              kiefer_wolfowitz: '#/components/schemas/KieferWolfowitz'
              langlie: '#/components/schemas/Langlie'
              neyer: '#/components/schemas/Neyer'
              three_plus_three: '#/components/schemas/ThreePlusThree'
              up_and_down: '#/components/schemas/UpAndDown'
            propertyName: name
          oneOf:
          - $ref: '#/components/schemas/Adaptive'
          - $ref: '#/components/schemas/Classic'
          - $ref: '#/components/schemas/Kesten'
          - $ref: '#/components/schemas/Joseph'
          - $ref: '#/components/schemas/UpAndDown'
          - $ref: '#/components/schemas/Neyer'
          - $ref: '#/components/schemas/Langlie'
          - $ref: '#/components/schemas/KieferWolfowitz'
          - $ref: '#/components/schemas/Adam'
          - $ref: '#/components/schemas/Boin'
          - $ref: '#/components/schemas/Crm'
          - $ref: '#/components/schemas/ThreePlusThree'
          title: Method
        objective:
          anyOf:
          - $ref: '#/components/schemas/ObjectiveName'
          - type: 'null'
          default: null
          description: 'root: the level with the target response. mtd: the maximum
            tolerated dose, where a response is a toxicity and the safety rules hold.
            curve: the curve''s location and shape. Defaults to mtd for boin, crm
            and three_plus_three, and for a binary, increasing design with a target
            under 0.5 that starts at the lowest of its levels; to curve for neyer
            and langlie; otherwise to root.'
        guess_rate:
          default: 0.0
          description: 'The lower plateau of a binary curve: a guessing or natural
            response rate.'
          exclusiveMaximum: 1
          minimum: 0
          title: Guess Rate
          type: number
        lapse_rate:
          anyOf:
          - exclusiveMaximum: 1
            minimum: 0
            type: number
          - type: 'null'
          default: null
          description: The upper plateau of a binary curve is 1 minus this. Defaults
            to the method's own allowance.
          title: Lapse Rate
        max_reversals:
          anyOf:
          - maximum: 100000
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: Finish at the response that causes this many changes of direction.
          title: Max Reversals
        skip_levels:
          default: true
          description: If false, an increase is at most to the next of levels. The
            objective mtd never skips one.
          title: Skip Levels
          type: boolean
      required:
      - response
      title: Design
      type: object
    DesignWarning:
      properties:
        code:
          title: Code
          type: string
        message:
          title: Message
          type: string
        design:
          description: An index into `designs`.
          title: Design
          type: integer
      required:
      - code
      - message
      - design
      title: DesignWarning
      type: object
    EnrollmentRecord:
      description: A subject and its outcome, with corrections applied.
      properties:
        number:
          title: Number
          type: integer
        subject:
          title: Subject
          type: string
        stratum:
          title: Stratum
          type: string
        enrolled_at:
          format: date-time
          title: Enrolled At
          type: string
        enrolled_by:
          title: Enrolled By
          type: string
        status:
          $ref: '#/components/schemas/EnrollmentStatus'
        response_type:
          description: The same for every subject of a blinded group.
          enum:
          - binary
          - continuous
          title: Response Type
          type: string
        response:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          title: Response
        corrected:
          title: Corrected
          type: boolean
        recorded_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Recorded At
        recorded_by:
          anyOf:
          - type: string
          - type: 'null'
          title: Recorded By
        unblinded:
          description: Whether the subject has had an emergency unblinding.
          title: Unblinded
          type: boolean
        arm:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Arm
        level:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Level
        step:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
          description: An emergency unblinding omits it, since it counts the arm's
            subjects.
          title: Step
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          description: Why the outcome is void or was corrected. Its text may mention
            the level.
          title: Reason
      required:
      - number
      - subject
      - stratum
      - enrolled_at
      - enrolled_by
      - status
      - response_type
      - response
      - corrected
      - recorded_at
      - recorded_by
      - unblinded
      title: EnrollmentRecord
      type: object
    EnrollmentRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/EnrollmentRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: EnrollmentRecordPage
      type: object
    EnrollmentRequest:
      additionalProperties: false
      properties:
        subject:
          description: |-
            The id of the subject, or of one presentation of interleaved staircases. It makes the
            request idempotent.
          maxLength: 200
          minLength: 1
          title: Subject
          type: string
        stratum:
          default: ''
          description: Required if the group has strata.
          maxLength: 200
          title: Stratum
          type: string
      required:
      - subject
      title: EnrollmentRequest
      type: object
    EnrollmentStatus:
      enum:
      - pending
      - recorded
      - void
      type: string
    ErrorDistribution:
      description: The distribution of estimate − root at the last step.
      properties:
        quantiles:
          additionalProperties:
            anyOf:
            - type: number
            - type: 'null'
          title: Quantiles
          type: object
        edges:
          items:
            type: number
          title: Edges
          type: array
        shares:
          description: The fraction of errors between consecutive `edges`. The outermost
            0.1% are excluded.
          items:
            type: number
          title: Shares
          type: array
        sacks_sd:
          anyOf:
          - type: number
          - type: 'null'
          description: The standard deviation of Sacks' limiting normal at the last
            step, where it applies.
          title: Sacks Sd
        sacks_shares:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: Sacks Shares
      required:
      - quantiles
      - edges
      - shares
      - sacks_sd
      - sacks_shares
      title: ErrorDistribution
      type: object
    EscalationOutlook:
      properties:
        by_level:
          items:
            $ref: '#/components/schemas/LevelOutlook'
          title: By Level
          type: array
        no_selection:
          title: No Selection
          type: number
        early_stop:
          description: The probability of a stop with `all_levels_too_toxic`.
          title: Early Stop
          type: number
        further_observations:
          description: The mean number of patients still to be assigned.
          title: Further Observations
          type: number
        further_deciles:
          $ref: '#/components/schemas/Deciles'
      required:
      - by_level
      - no_selection
      - early_stop
      - further_observations
      - further_deciles
      title: EscalationOutlook
      type: object
    EstimateRecord:
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          title: Upper
        confidence:
          title: Confidence
          type: number
      required:
      - value
      - lower
      - upper
      - confidence
      title: EstimateRecord
      type: object
    Fit:
      description: The level with the target response, and the other results of one
        fit.
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Upper
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Reason
        profile_lower:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: |-
            For `probit` and `logit`: the profile-likelihood bound, for comparison with other tools.
            It is not calibrated for sequential designs.
          title: Profile Lower
        profile_upper:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The counterpart of `profile_lower`.
          title: Profile Upper
        parameters:
          additionalProperties:
            $ref: '#/components/schemas/Quantity'
          default: {}
          description: |-
            `midpoint` is a level, `spread` and `slope` are on the design's scale, and `bottom` and `top`
            are responses. Empty if the fit does not exist or is not parametric.
          title: Parameters
          type: object
        quantiles:
          default: []
          items:
            $ref: '#/components/schemas/Quantile'
          title: Quantiles
          type: array
        response:
          anyOf:
          - $ref: '#/components/schemas/Quantity'
          - type: 'null'
          default: null
          description: The mean response at the requested `level`.
        goodness_of_fit:
          anyOf:
          - $ref: '#/components/schemas/GoodnessOfFit'
          - type: 'null'
          default: null
          description: Null if the fit assumes no shape, or there are too few groups
            of observations.
      title: Fit
      type: object
    FittedCurve:
      description: Points on a fitted curve, by increasing level. Interpolate on the
        scale of the design.
      properties:
        levels:
          items:
            type: number
          title: Levels
          type: array
        means:
          items:
            type: number
          title: Means
          type: array
        lower:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          default: null
          description: The lower edge of a pointwise, two-sided confidence band, if
            the fit has one.
          title: Lower
        upper:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          default: null
          description: The counterpart of `lower`.
          title: Upper
      required:
      - levels
      - means
      title: FittedCurve
      type: object
    ForecastAllResponse:
      properties:
        queued:
          title: Queued
          type: integer
      required:
      - queued
      title: ForecastAllResponse
      type: object
    ForecastOutlook:
      properties:
        observations:
          description: The number of observations in the trial when the forecast started.
          title: Observations
          type: integer
        runs:
          title: Runs
          type: integer
        chance:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: |-
            The probability of reaching `stop_width` within `max_observations`; null unless the design
            has both.
          title: Chance
        chance_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Chance Se
        needed:
          anyOf:
          - $ref: '#/components/schemas/Deciles'
          - type: 'null'
          default: null
          description: |-
            The number of additional observations until `stop_width` is reached, ignoring
            `max_observations`. A decile is null if it exceeds `horizon`.
        horizon:
          description: The maximum number of additional observations in a simulated
            run.
          title: Horizon
          type: integer
        final_width:
          anyOf:
          - $ref: '#/components/schemas/Deciles'
          - type: 'null'
          default: null
          description: |-
            For a design with no `stop_width`: the interval's width at `max_observations`.
            A decile is null if there would be no interval.
        escalation:
          anyOf:
          - $ref: '#/components/schemas/EscalationOutlook'
          - type: 'null'
          default: null
          description: Only with the objective mtd. `observations` then includes the
            pending patients.
      required:
      - observations
      - runs
      - horizon
      title: ForecastOutlook
      type: object
    ForecastRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        trial:
          format: uuid
          title: Trial
          type: string
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
        error:
          description: The reason for a failure or cancellation; otherwise empty.
          title: Error
          type: string
        step:
          anyOf:
          - type: integer
          - type: 'null'
          description: The trial's last step when the forecast started.
          title: Step
        outdated:
          description: Whether a step has been recorded or corrected since the forecast
            started.
          title: Outdated
          type: boolean
        target_width:
          anyOf:
          - type: number
          - type: 'null'
          description: As requested; null if the forecast uses the design's `stop_width`.
          title: Target Width
        outlook:
          anyOf:
          - $ref: '#/components/schemas/ForecastOutlook'
          - type: 'null'
        created_by:
          title: Created By
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
      required:
      - id
      - trial
      - status
      - error
      - step
      - outdated
      - target_width
      - outlook
      - created_by
      - created_at
      - finished_at
      title: ForecastRecord
      type: object
    ForecastRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/ForecastRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: ForecastRecordPage
      type: object
    ForecastRequest:
      additionalProperties: false
      properties:
        target_width:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: The interval width to forecast for, instead of the design's
            `stop_width`.
          title: Target Width
      title: ForecastRequest
      type: object
    GoodnessOfFit:
      description: A test of the hypothesis that the mean response follows the fitted
        curve.
      properties:
        test:
          enum:
          - deviance
          - f
          title: Test
          type: string
        statistic:
          title: Statistic
          type: number
        degrees_of_freedom:
          description: One value for the deviance, and those of the numerator and
            the denominator for F.
          items:
            type: integer
          title: Degrees Of Freedom
          type: array
        p_value:
          title: P Value
          type: number
      required:
      - test
      - statistic
      - degrees_of_freedom
      - p_value
      title: GoodnessOfFit
      type: object
    GroupAnalysis:
      properties:
        confidence:
          description: Of every interval. Intervals are two-sided, and not adjusted
            for multiple comparisons.
          title: Confidence
          type: number
        arms:
          items:
            $ref: '#/components/schemas/ArmAnalysis'
          title: Arms
          type: array
        comparisons:
          description: One for each arm but the reference.
          items:
            $ref: '#/components/schemas/Comparison'
          title: Comparisons
          type: array
        labels:
          items:
            $ref: '#/components/schemas/LabelSummary'
          title: Labels
          type: array
      required:
      - confidence
      - arms
      - comparisons
      - labels
      title: GroupAnalysis
      type: object
    GroupImportResponse:
      description: The group after an import, and what the import did not use.
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        unit:
          title: Unit
          type: string
        response_name:
          title: Response Name
          type: string
        blinded:
          description: True until the final unblinding.
          title: Blinded
          type: boolean
        unblinded_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Unblinded At
        strata:
          items:
            type: string
          title: Strata
          type: array
        arm_count:
          title: Arm Count
          type: integer
        enrollment_count:
          title: Enrollment Count
          type: integer
        created_at:
          format: date-time
          title: Created At
          type: string
        caller_blinded:
          title: Caller Blinded
          type: boolean
        arms:
          items:
            $ref: '#/components/schemas/ArmRecord'
          title: Arms
          type: array
        unblindings:
          description: Everyone who was allowed to see arms before the final unblinding,
            oldest first.
          items:
            $ref: '#/components/schemas/UnblindingRecord'
          title: Unblindings
          type: array
        block_sizes:
          anyOf:
          - items:
              type: integer
            type: array
          - type: 'null'
          default: null
          title: Block Sizes
        seed:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
          description: Present only after the final unblinding.
          title: Seed
        imported:
          description: The number of steps stored, in all arms.
          title: Imported
          type: integer
        ignored_columns:
          items:
            type: string
          title: Ignored Columns
          type: array
        skipped_rows:
          items:
            $ref: '#/components/schemas/SkippedRow'
          title: Skipped Rows
          type: array
      required:
      - id
      - name
      - unit
      - response_name
      - blinded
      - unblinded_at
      - strata
      - arm_count
      - enrollment_count
      - created_at
      - caller_blinded
      - arms
      - unblindings
      - imported
      - ignored_columns
      - skipped_rows
      title: GroupImportResponse
      type: object
    GroupRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        unit:
          title: Unit
          type: string
        response_name:
          title: Response Name
          type: string
        blinded:
          description: True until the final unblinding.
          title: Blinded
          type: boolean
        unblinded_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Unblinded At
        strata:
          items:
            type: string
          title: Strata
          type: array
        arm_count:
          title: Arm Count
          type: integer
        enrollment_count:
          title: Enrollment Count
          type: integer
        created_at:
          format: date-time
          title: Created At
          type: string
        caller_blinded:
          title: Caller Blinded
          type: boolean
        arms:
          items:
            $ref: '#/components/schemas/ArmRecord'
          title: Arms
          type: array
        unblindings:
          description: Everyone who was allowed to see arms before the final unblinding,
            oldest first.
          items:
            $ref: '#/components/schemas/UnblindingRecord'
          title: Unblindings
          type: array
        block_sizes:
          anyOf:
          - items:
              type: integer
            type: array
          - type: 'null'
          default: null
          title: Block Sizes
        seed:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
          description: Present only after the final unblinding.
          title: Seed
      required:
      - id
      - name
      - unit
      - response_name
      - blinded
      - unblinded_at
      - strata
      - arm_count
      - enrollment_count
      - created_at
      - caller_blinded
      - arms
      - unblindings
      title: GroupRecord
      type: object
    GroupSummary:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        unit:
          title: Unit
          type: string
        response_name:
          title: Response Name
          type: string
        blinded:
          description: True until the final unblinding.
          title: Blinded
          type: boolean
        unblinded_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Unblinded At
        strata:
          items:
            type: string
          title: Strata
          type: array
        arm_count:
          title: Arm Count
          type: integer
        enrollment_count:
          title: Enrollment Count
          type: integer
        created_at:
          format: date-time
          title: Created At
          type: string
      required:
      - id
      - name
      - unit
      - response_name
      - blinded
      - unblinded_at
      - strata
      - arm_count
      - enrollment_count
      - created_at
      title: GroupSummary
      type: object
    GroupSummaryPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/GroupSummary'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: GroupSummaryPage
      type: object
    HillScenario:
      additionalProperties: false
      description: xʰ / (xʰ + midpointʰ), where h is `coefficient`. It is constant
        for x ≤ 0.
      properties:
        noise_sd:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          - type: 'null'
          default: null
          description: The standard deviation of a continuous response.
          title: Noise Sd
        noise:
          default: normal
          enum:
          - normal
          - skewed
          - heavy
          title: Noise
          type: string
        lapse:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: The probability that a binary response is inverted.
          title: Lapse
        bottom:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: Defaults to the design's guess_rate, or 0.
          title: Bottom
        top:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 1.0
          description: Defaults to 1 minus the design's lapse_rate, or 1.
          title: Top
        direction:
          anyOf:
          - enum:
            - increasing
            - decreasing
            type: string
          - type: 'null'
          default: null
          description: Defaults to the design's direction.
          title: Direction
        curve:
          const: hill
          title: Curve
          type: string
        midpoint:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          title: Midpoint
        coefficient:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 1.0
          title: Coefficient
      required:
      - curve
      - midpoint
      title: HillScenario
      type: object
    ImportResponse:
      description: The trial after an import, and what the import did not use.
      properties:
        status:
          enum:
          - active
          - paused
          - finished
          title: Status
          type: string
        next_step:
          anyOf:
          - type: integer
          - type: 'null'
          title: Next Step
        next_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Also null while the design waits for pending results.
          title: Next Level
        pending:
          description: The number of assigned steps that have no result.
          title: Pending
          type: integer
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          title: Stop Reason
        selected_level:
          anyOf:
          - type: number
          - type: 'null'
          description: With the objective mtd, the dose that is selected if the trial
            ends now.
          title: Selected Level
        by_level:
          anyOf:
          - items:
              $ref: '#/components/schemas/LevelRecord'
            type: array
          - type: 'null'
          description: Null unless the objective is mtd.
          title: By Level
        estimate:
          $ref: '#/components/schemas/EstimateRecord'
        warnings:
          items:
            $ref: '#/components/schemas/WarningRecord'
          title: Warnings
          type: array
        simulated:
          title: Simulated
          type: boolean
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        unit:
          title: Unit
          type: string
        response_name:
          title: Response Name
          type: string
        design:
          $ref: '#/components/schemas/Design'
        scenario:
          anyOf:
          - discriminator:
              mapping:
                hill: '#/components/schemas/HillScenario'
                linear: '#/components/schemas/LinearScenario'
                logistic: '#/components/schemas/SigmoidScenario'
                probit: '#/components/schemas/SigmoidScenario'
                quadratic: '#/components/schemas/QuadraticScenario'
                table: '#/components/schemas/TableScenario'
              propertyName: curve
            oneOf:
            - $ref: '#/components/schemas/LinearScenario'
            - $ref: '#/components/schemas/SigmoidScenario'
            - $ref: '#/components/schemas/HillScenario'
            - $ref: '#/components/schemas/QuadraticScenario'
            - $ref: '#/components/schemas/TableScenario'
          - type: 'null'
          title: Scenario
        parameters:
          anyOf:
          - additionalProperties:
              $ref: '#/components/schemas/CurveParameterRecord'
            type: object
          - type: 'null'
          description: |-
            With the objective curve: `midpoint` and `spread`, and for a continuous response also
            `slope`, `bottom` and `top`. On a log scale, `spread` is in natural logarithms.
          title: Parameters
        observations:
          description: Void steps are not counted.
          title: Observations
          type: integer
        corrections:
          title: Corrections
          type: integer
        locked:
          title: Locked
          type: boolean
        archived:
          title: Archived
          type: boolean
        engine_version:
          description: The algorithm version of the method that advised `next_level`.
          title: Engine Version
          type: integer
        created_at:
          format: date-time
          title: Created At
          type: string
        last_step_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Last Step At
        imported:
          description: The number of steps stored. A grouped row gives one step for
            each subject.
          title: Imported
          type: integer
        ignored_columns:
          description: The columns with no effect on the result. Their cells are kept
            in each step's `data`.
          items:
            type: string
          title: Ignored Columns
          type: array
        skipped_rows:
          description: Every non-blank row that is not the header or an imported observation.
          items:
            $ref: '#/components/schemas/SkippedRow'
          title: Skipped Rows
          type: array
        renumbered_from:
          anyOf:
          - type: integer
          - type: 'null'
          description: The file's first step number, if its steps were renumbered
            to follow the trial's.
          title: Renumbered From
      required:
      - status
      - next_step
      - next_level
      - pending
      - stop_reason
      - selected_level
      - by_level
      - estimate
      - warnings
      - simulated
      - id
      - name
      - unit
      - response_name
      - design
      - scenario
      - parameters
      - observations
      - corrections
      - locked
      - archived
      - engine_version
      - created_at
      - last_step_at
      - imported
      - ignored_columns
      - skipped_rows
      - renumbered_from
      title: ImportResponse
      type: object
    Joseph:
      additionalProperties: false
      description: Robbins–Monro for binary responses, when the curve's spread is
        approximately known.
      properties:
        name:
          const: joseph
          default: joseph
          title: Name
          type: string
        spread:
          description: 'σ: the standard deviation of the subjects'' thresholds.'
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Spread
          type: number
        start_sd:
          description: 'τ₁: the prior standard deviation of the target level.'
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Start Sd
          type: number
      required:
      - name
      - spread
      - start_sd
      title: Joseph
      type: object
    Kesten:
      additionalProperties: false
      description: Robbins–Monro with a gain that decreases only when the direction
        reverses.
      properties:
        name:
          const: kesten
          default: kesten
          title: Name
          type: string
        gain:
          description: Level per unit of response, until the first reversal.
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Gain
          type: number
      required:
      - name
      - gain
      title: Kesten
      type: object
    KeyRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        prefix:
          title: Prefix
          type: string
        role:
          enum:
          - viewer
          - operator
          - investigator
          - admin
          title: Role
          type: string
        trials:
          anyOf:
          - items:
              format: uuid
              type: string
            type: array
          - type: 'null'
          title: Trials
        created_at:
          format: date-time
          title: Created At
          type: string
        expires_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Expires At
        revoked_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Revoked At
        last_used_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          description: Updated at most once a minute.
          title: Last Used At
      required:
      - id
      - name
      - prefix
      - role
      - trials
      - created_at
      - expires_at
      - revoked_at
      - last_used_at
      title: KeyRecord
      type: object
    KeyRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/KeyRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: KeyRecordPage
      type: object
    KieferWolfowitz:
      additionalProperties: false
      description: Finds the level with the highest or lowest mean response. It uses
        no target.
      properties:
        name:
          const: kiefer_wolfowitz
          default: kiefer_wolfowitz
          title: Name
          type: string
        gain:
          description: Level per unit of slope; optimal near 1 / curvature.
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Gain
          type: number
        probe:
          description: The distance of the first pair from the start.
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Probe
          type: number
        goal:
          default: maximum
          description: Which extremum of the mean response to find.
          enum:
          - maximum
          - minimum
          title: Goal
          type: string
      required:
      - name
      - gain
      - probe
      title: KieferWolfowitz
      type: object
    LabelSummary:
      description: The arms whose `label` has one `value`.
      properties:
        label:
          title: Label
          type: string
        value:
          title: Value
          type: string
        arm_count:
          title: Arm Count
          type: integer
        mean:
          description: Geometric if every one of these arms has a log scale.
          enum:
          - arithmetic
          - geometric
          title: Mean
          type: string
        estimate:
          $ref: '#/components/schemas/MeanLevel'
          description: The mean of the methods' own estimates.
        fits:
          additionalProperties:
            $ref: '#/components/schemas/MeanLevel'
          title: Fits
          type: object
      required:
      - label
      - value
      - arm_count
      - mean
      - estimate
      - fits
      title: LabelSummary
      type: object
    Langlie:
      additionalProperties: false
      description: 'Langlie''s one-shot test. It has no options: its limits are the
        design''s bounds.'
      properties:
        name:
          const: langlie
          default: langlie
          title: Name
          type: string
      required:
      - name
      title: Langlie
      type: object
    LevelOutlook:
      properties:
        level:
          title: Level
          type: number
        selected:
          description: The probability that the trial selects this level as the MTD.
          title: Selected
          type: number
      required:
      - level
      - selected
      title: LevelOutlook
      type: object
    LevelRecord:
      description: One dose of an escalation. The rate and its exact interval are
        null if it is untried.
      properties:
        level:
          title: Level
          type: number
        observations:
          title: Observations
          type: integer
        responses:
          title: Responses
          type: integer
        rate:
          anyOf:
          - type: number
          - type: 'null'
          title: Rate
        lower:
          anyOf:
          - type: number
          - type: 'null'
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          title: Upper
        eliminated:
          title: Eliminated
          type: boolean
      required:
      - level
      - observations
      - responses
      - rate
      - lower
      - upper
      - eliminated
      title: LevelRecord
      type: object
    LevelResult:
      properties:
        level:
          title: Level
          type: number
        true_rate:
          anyOf:
          - type: number
          - type: 'null'
          description: The true mean response, averaged over the runs.
          title: True Rate
        selected:
          description: 'The fraction of runs that select the level: as the MTD, or
            else as nearest the estimate.'
          title: Selected
          type: number
        selected_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Selected Se
        observations:
          description: The mean number of observations at the level.
          title: Observations
          type: number
        observations_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Observations Se
        responses:
          anyOf:
          - type: number
          - type: 'null'
          description: 'The mean sum of the responses at the level: for a binary response,
            their number.'
          title: Responses
        responses_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Responses Se
      required:
      - level
      - true_rate
      - selected
      - selected_se
      - observations
      - observations_se
      - responses
      - responses_se
      title: LevelResult
      type: object
    LevelSummary:
      description: Statistics of one level. `responders` is set for binary responses,
        `sd` for continuous.
      properties:
        level:
          title: Level
          type: number
        count:
          title: Count
          type: integer
        mean:
          title: Mean
          type: number
        responders:
          anyOf:
          - type: integer
          - type: 'null'
          title: Responders
        sd:
          anyOf:
          - type: number
          - type: 'null'
          title: Sd
      required:
      - level
      - count
      - mean
      - responders
      - sd
      title: LevelSummary
      type: object
    LinearScenario:
      additionalProperties: false
      description: M(x) = slope · x + intercept.
      properties:
        noise_sd:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          - type: 'null'
          default: null
          description: The standard deviation of a continuous response.
          title: Noise Sd
        noise:
          default: normal
          enum:
          - normal
          - skewed
          - heavy
          title: Noise
          type: string
        lapse:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: The probability that a binary response is inverted.
          title: Lapse
        curve:
          const: linear
          title: Curve
          type: string
        slope:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          title: Slope
        intercept:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          title: Intercept
      required:
      - curve
      - slope
      - intercept
      title: LinearScenario
      type: object
    MeanLevel:
      description: The mean of some arms' estimates, with Student's interval from
        their scatter.
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Upper
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Reason
        arm_count:
          description: The number of arms that have an estimate. The mean omits the
            others.
          title: Arm Count
          type: integer
      required:
      - arm_count
      title: MeanLevel
      type: object
    NameUnblindedRequest:
      additionalProperties: false
      properties:
        key:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          default: null
          description: The id of an API key.
          title: Key
        user:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          default: null
          description: A username.
          title: User
        reason:
          default: ''
          maxLength: 2000
          title: Reason
          type: string
      title: NameUnblindedRequest
      type: object
    Neyer:
      additionalProperties: false
      description: Neyer's D-optimal test, from guesses of the mean and of σ.
      properties:
        name:
          const: neyer
          default: neyer
          title: Name
          type: string
        mean_min:
          description: The lowest plausible level with a 50% response.
          maximum: 1.0e+100
          minimum: -1.0e+100
          title: Mean Min
          type: number
        mean_max:
          description: The highest plausible level with a 50% response.
          maximum: 1.0e+100
          minimum: -1.0e+100
          title: Mean Max
          type: number
        sigma_guess:
          description: 'A guess of the thresholds'' standard deviation: on a log scale,
            that of their natural logarithms.'
          maximum: 1.0e+100
          minimum: 1.0e-100
          title: Sigma Guess
          type: number
      required:
      - name
      - mean_min
      - mean_max
      - sigma_guess
      title: Neyer
      type: object
    ObjectiveName:
      enum:
      - root
      - mtd
      - curve
      type: string
    ObservationRecord:
      description: A step, with its corrections applied.
      properties:
        level:
          title: Level
          type: number
        response:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          title: Response
        void:
          title: Void
          type: boolean
        step:
          title: Step
          type: integer
        event:
          description: Orders the trial's assignments, results, corrections and amendments;
            0 if from 0.1.0.
          title: Event
          type: integer
        advised_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Null for an imported step.
          title: Advised Level
        engine_version:
          anyOf:
          - type: integer
          - type: 'null'
          description: The algorithm version of the method that advised the level.
          title: Engine Version
        reason:
          title: Reason
          type: string
        subject:
          title: Subject
          type: string
        note:
          title: Note
          type: string
        data:
          additionalProperties:
            type: string
          title: Data
          type: object
        observed_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Observed At
        recorded_at:
          format: date-time
          title: Recorded At
          type: string
        recorded_by:
          title: Recorded By
          type: string
        estimate:
          $ref: '#/components/schemas/EstimateRecord'
          description: The estimate that was returned when the step was recorded.
        explanation:
          additionalProperties: true
          description: The quantities that determined the next level, such as the
            gain.
          title: Explanation
          type: object
        corrected:
          title: Corrected
          type: boolean
        corrections:
          description: Oldest first, so the first `before` has the originally reported
            values.
          items:
            $ref: '#/components/schemas/CorrectionRecord'
          title: Corrections
          type: array
      required:
      - level
      - response
      - void
      - step
      - event
      - advised_level
      - engine_version
      - reason
      - subject
      - note
      - data
      - observed_at
      - recorded_at
      - recorded_by
      - estimate
      - explanation
      - corrected
      - corrections
      title: ObservationRecord
      type: object
    ObservationRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/ObservationRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: ObservationRecordPage
      type: object
    ObservationRequest:
      additionalProperties: false
      properties:
        step:
          description: The trial's `next_step`, or a pending step. It makes the request
            idempotent.
          exclusiveMaximum: 2147483648
          minimum: 1
          title: Step
          type: integer
        response:
          anyOf:
          - type:
            - number
            - boolean
          - type: 'null'
          default: null
          description: 0, 1, true or false if binary; a number if continuous. Omitted
            for a void step.
          title: Response
        level:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: The level actually applied. Defaults to the advised level.
          title: Level
        void:
          default: false
          description: Consume the step number without updating the method.
          title: Void
          type: boolean
        reason:
          default: ''
          description: Required for a void step, and for a level outside the bounds
            or the move limits.
          maxLength: 2000
          title: Reason
          type: string
        subject:
          default: ''
          description: The id of the subject or sample. Defaults to the assignment's.
          maxLength: 200
          title: Subject
          type: string
        note:
          default: ''
          maxLength: 2000
          title: Note
          type: string
        data:
          additionalProperties:
            maxLength: 2000
            type: string
          description: Extra text fields, such as the well or the plate. They are
            added to the assignment's.
          maxProperties: 50
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Data
          type: object
        observed_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          default: null
          description: The time of the observation, by the client's clock.
          title: Observed At
      required:
      - step
      title: ObservationRequest
      type: object
    ObservationResponse:
      description: A step's values, and the trial's advice after that step.
      properties:
        level:
          title: Level
          type: number
        response:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          title: Response
        void:
          title: Void
          type: boolean
        status:
          enum:
          - active
          - paused
          - finished
          title: Status
          type: string
        next_step:
          anyOf:
          - type: integer
          - type: 'null'
          title: Next Step
        next_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Also null while the design waits for pending results.
          title: Next Level
        pending:
          description: The number of assigned steps that have no result.
          title: Pending
          type: integer
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          title: Stop Reason
        selected_level:
          anyOf:
          - type: number
          - type: 'null'
          description: With the objective mtd, the dose that is selected if the trial
            ends now.
          title: Selected Level
        by_level:
          anyOf:
          - items:
              $ref: '#/components/schemas/LevelRecord'
            type: array
          - type: 'null'
          description: Null unless the objective is mtd.
          title: By Level
        estimate:
          $ref: '#/components/schemas/EstimateRecord'
        warnings:
          items:
            $ref: '#/components/schemas/WarningRecord'
          title: Warnings
          type: array
        simulated:
          title: Simulated
          type: boolean
        step:
          title: Step
          type: integer
        advised_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Null for an imported step.
          title: Advised Level
      required:
      - level
      - response
      - void
      - status
      - next_step
      - next_level
      - pending
      - stop_reason
      - selected_level
      - by_level
      - estimate
      - warnings
      - simulated
      - step
      - advised_level
      title: ObservationResponse
      type: object
    OptionalReasonRequest:
      additionalProperties: false
      properties:
        reason:
          default: ''
          maxLength: 2000
          title: Reason
          type: string
      title: OptionalReasonRequest
      type: object
    OutcomeCorrectionRequest:
      additionalProperties: false
      properties:
        subject:
          maxLength: 200
          minLength: 1
          title: Subject
          type: string
        response:
          anyOf:
          - type:
            - number
            - boolean
          - type: 'null'
          default: null
          description: The corrected response. Omitted if void.
          title: Response
        void:
          default: false
          title: Void
          type: boolean
        reason:
          maxLength: 2000
          minLength: 1
          title: Reason
          type: string
      required:
      - subject
      - reason
      title: OutcomeCorrectionRequest
      type: object
    OutcomeRequest:
      additionalProperties: false
      properties:
        subject:
          description: An enrolled subject. It makes the request idempotent.
          maxLength: 200
          minLength: 1
          title: Subject
          type: string
        response:
          anyOf:
          - type:
            - number
            - boolean
          - type: 'null'
          default: null
          description: 0, 1, true or false if binary; a number if continuous. Omitted
            if void.
          title: Response
        void:
          default: false
          title: Void
          type: boolean
        reason:
          default: ''
          description: Required if void, and for a level outside the bounds or the
            move limits.
          maxLength: 2000
          title: Reason
          type: string
        level:
          anyOf:
          - maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          - type: 'null'
          default: null
          description: The level actually applied, if not the assigned one. Not accepted
            from a blinded caller.
          title: Level
        note:
          default: ''
          maxLength: 2000
          title: Note
          type: string
        data:
          additionalProperties:
            maxLength: 2000
            type: string
          maxProperties: 50
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Data
          type: object
        observed_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          default: null
          title: Observed At
      required:
      - subject
      title: OutcomeRequest
      type: object
    PairResult:
      properties:
        replicates:
          description: 'The number of runs measured: all at the last step, and at
            most 262,144 at earlier steps.'
          title: Replicates
          type: integer
        bias:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean of estimate − root, over the runs that have both.
          title: Bias
        bias_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Bias Se
        rmse:
          anyOf:
          - type: number
          - type: 'null'
          title: Rmse
        rmse_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Rmse Se
        median_error:
          anyOf:
          - type: number
          - type: 'null'
          description: The median of |estimate − root|.
          title: Median Error
        median_error_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Median Error Se
        coverage:
          anyOf:
          - type: number
          - type: 'null'
          description: The fraction of the reported intervals that contain the root.
          title: Coverage
        coverage_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Coverage Se
        width:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean width of the reported intervals.
          title: Width
        width_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Width Se
        no_estimate:
          anyOf:
          - type: number
          - type: 'null'
          description: The fraction of runs with no estimate.
          title: No Estimate
        no_estimate_se:
          anyOf:
          - type: number
          - type: 'null'
          title: No Estimate Se
        no_interval:
          anyOf:
          - type: number
          - type: 'null'
          description: The fraction of runs with no interval.
          title: No Interval
        no_interval_se:
          anyOf:
          - type: number
          - type: 'null'
          title: No Interval Se
        observations:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean number of observations per run, under the design's
            stopping rules.
          title: Observations
        observations_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Observations Se
        exposure:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean fraction of a run's observations at levels above the
            root.
          title: Exposure
        exposure_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Exposure Se
        limit_ratio:
          anyOf:
          - type: number
          - type: 'null'
          description: The root mean square of each run's error divided by its Cramér–Rao
            bound; 1 is efficient.
          title: Limit Ratio
        limit_ratio_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Limit Ratio Se
        limit:
          anyOf:
          - type: number
          - type: 'null'
          description: The Cramér–Rao bound on the RMSE, for a known curve shape and
            all levels at the root.
          title: Limit
        exact_rmse:
          anyOf:
          - type: number
          - type: 'null'
          description: The exact RMSE of the unconstrained classic method on a linear
            scenario, ignoring bounds.
          title: Exact Rmse
        design:
          title: Design
          type: integer
        scenario:
          title: Scenario
          type: integer
        steps:
          title: Steps
          type: integer
        root:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean root, or with the objective mtd the true MTD, over
            the runs that have one.
          title: Root
        estimate:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean final estimate.
          title: Estimate
        no_root:
          description: The fraction of runs whose curve has no root.
          title: No Root
          type: number
        root_outside:
          description: The fraction of runs whose root is outside the design's bounds.
          title: Root Outside
          type: number
        warnings:
          items:
            $ref: '#/components/schemas/StudyWarning'
          title: Warnings
          type: array
        by_step:
          items:
            $ref: '#/components/schemas/Checkpoint'
          title: By Step
          type: array
        spread:
          anyOf:
          - $ref: '#/components/schemas/ErrorDistribution'
          - type: 'null'
        path_steps:
          items:
            type: integer
          title: Path Steps
          type: array
        paths:
          items:
            $ref: '#/components/schemas/SamplePath'
          title: Paths
          type: array
        rounds:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: 'With `batch_size`: the mean number of rounds of assignment
            in a run.'
          title: Rounds
        rounds_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Rounds Se
        duration_days:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: 'With `accrual_per_day`: the mean time from the first treatment
            to the last result.'
          title: Duration Days
        duration_days_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Duration Days Se
        spread_bias:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: 'With the objective curve: the mean of ln(estimated spread
            / true spread).'
          title: Spread Bias
        spread_bias_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Spread Bias Se
        spread_rmse:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The root mean square of that logarithm.
          title: Spread Rmse
        spread_rmse_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Spread Rmse Se
        spread_coverage:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The fraction of the reported intervals that contain the true
            spread.
          title: Spread Coverage
        spread_coverage_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Spread Coverage Se
        power:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: |-
            With `ratio`: the fraction of runs whose interval for the ratio of the two arms' estimates
            excludes 1 on the correct side. At a `ratio` of 1, either side counts: the type I error.
          title: Power
        power_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Power Se
        power_by_step:
          anyOf:
          - items:
              $ref: '#/components/schemas/PowerCheckpoint'
            type: array
          - type: 'null'
          default: null
          title: Power By Step
        by_level:
          anyOf:
          - items:
              $ref: '#/components/schemas/LevelResult'
            type: array
          - type: 'null'
          default: null
          description: Only for a design with `levels` or the objective mtd. The following
            need that objective.
          title: By Level
        correct_selection:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The fraction of runs that select the true MTD, or select nothing
            where there is none.
          title: Correct Selection
        correct_selection_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Correct Selection Se
        overdose_selection:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The fraction of runs that select a level above the true MTD.
          title: Overdose Selection
        overdose_selection_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Overdose Selection Se
        no_selection:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: No Selection
        no_selection_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: No Selection Se
        observations_above_mtd:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Observations Above Mtd
        observations_above_mtd_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Observations Above Mtd Se
        early_stop:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The fraction of runs that stop with `all_levels_too_toxic`.
          title: Early Stop
        early_stop_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Early Stop Se
        responses:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          description: The mean number of toxicities in a run.
          title: Responses
        responses_se:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Responses Se
      required:
      - replicates
      - bias
      - bias_se
      - rmse
      - rmse_se
      - median_error
      - median_error_se
      - coverage
      - coverage_se
      - width
      - width_se
      - no_estimate
      - no_estimate_se
      - no_interval
      - no_interval_se
      - observations
      - observations_se
      - exposure
      - exposure_se
      - limit_ratio
      - limit_ratio_se
      - limit
      - exact_rmse
      - design
      - scenario
      - steps
      - root
      - estimate
      - no_root
      - root_outside
      - warnings
      - by_step
      - spread
      - path_steps
      - paths
      title: PairResult
      type: object
    PairResultPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/PairResult'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: PairResultPage
      type: object
    PatchedNameRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
      required:
      - name
      title: NameRequest
      type: object
    PathwayRecord:
      description: One possible outcome of the next cohorts, and the advice that would
        follow it.
      properties:
        cohorts:
          items:
            $ref: '#/components/schemas/CohortRecord'
          title: Cohorts
          type: array
        next_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Null if the trial would finish.
          title: Next Level
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          title: Stop Reason
        selected_level:
          anyOf:
          - type: number
          - type: 'null'
          title: Selected Level
      required:
      - cohorts
      - next_level
      - stop_reason
      - selected_level
      title: PathwayRecord
      type: object
    PathwayRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/PathwayRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: PathwayRecordPage
      type: object
    PlateRecord:
      properties:
        number:
          title: Number
          type: integer
        name:
          title: Name
          type: string
        size:
          title: Size
          type: integer
        first_step:
          title: First Step
          type: integer
        last_step:
          title: Last Step
          type: integer
        wells:
          description: In step order.
          items:
            $ref: '#/components/schemas/WellRecord'
          title: Wells
          type: array
      required:
      - number
      - name
      - size
      - first_step
      - last_step
      - wells
      title: PlateRecord
      type: object
    PlateRequest:
      additionalProperties: false
      properties:
        step:
          description: The trial's `next_step`, which the first well gets. It makes
            the request idempotent.
          exclusiveMaximum: 2147483648
          minimum: 1
          title: Step
          type: integer
        size:
          default: 96
          enum:
          - 96
          - 384
          title: Size
          type: integer
        name:
          default: ''
          description: A label or barcode, unique in the trial. Defaults to "Plate"
            and its number.
          maxLength: 200
          title: Name
          type: string
        wells:
          default: ''
          description: The wells to use, as ranges such as "B2:G11, A12". Defaults
            to all of them.
          maxLength: 200
          title: Wells
          type: string
        count:
          anyOf:
          - maximum: 384
            minimum: 1
            type: integer
          - type: 'null'
          default: null
          description: Use only so many of `wells`.
          title: Count
        order:
          default: columns
          description: The order in which the steps fill the wells.
          enum:
          - columns
          - rows
          - random
          title: Order
          type: string
      required:
      - step
      title: PlateRequest
      type: object
    PlateSummary:
      properties:
        number:
          title: Number
          type: integer
        name:
          title: Name
          type: string
        size:
          title: Size
          type: integer
        first_step:
          title: First Step
          type: integer
        last_step:
          title: Last Step
          type: integer
      required:
      - number
      - name
      - size
      - first_step
      - last_step
      title: PlateSummary
      type: object
    PlateSummaryPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/PlateSummary'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: PlateSummaryPage
      type: object
    Potency:
      description: |-
        The reference's level divided by the arm's level of equal effect, from parallel curves.

        Above 1, the arm is the more potent. It is thus the reciprocal of a `ratio`.
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Upper
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Reason
        parallelism:
          anyOf:
          - $ref: '#/components/schemas/GoodnessOfFit'
          - type: 'null'
          default: null
          description: A test of parallel curves against separate ones. A small p-value
            rejects parallelism.
      title: Potency
      type: object
    PowerCheckpoint:
      properties:
        step:
          description: The observations in each of the two arms.
          title: Step
          type: integer
        power:
          title: Power
          type: number
        power_se:
          anyOf:
          - type: number
          - type: 'null'
          title: Power Se
      required:
      - step
      - power
      - power_se
      title: PowerCheckpoint
      type: object
    Problem:
      additionalProperties: true
      description: A conflict in a trial also carries `next_step`, `next_level` and
        `trial_status`.
      properties:
        type:
          default: about:blank
          title: Type
          type: string
        title:
          title: Title
          type: string
        status:
          title: Status
          type: integer
        code:
          title: Code
          type: string
        detail:
          title: Detail
          type: string
        errors:
          default: []
          items:
            $ref: '#/components/schemas/ProblemFieldError'
          title: Errors
          type: array
      required:
      - title
      - status
      - code
      - detail
      title: Problem
      type: object
    ProblemFieldError:
      properties:
        field:
          title: Field
          type: string
        code:
          title: Code
          type: string
        message:
          title: Message
          type: string
      required:
      - field
      - code
      - message
      title: ProblemFieldError
      type: object
    QuadraticScenario:
      additionalProperties: false
      description: M(x) = height − curvature · (x − peak)². With a negative curvature,
        `peak` is a minimum.
      properties:
        noise_sd:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          - type: 'null'
          default: null
          description: The standard deviation of a continuous response.
          title: Noise Sd
        noise:
          default: normal
          enum:
          - normal
          - skewed
          - heavy
          title: Noise
          type: string
        lapse:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: The probability that a binary response is inverted.
          title: Lapse
        curve:
          const: quadratic
          title: Curve
          type: string
        peak:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          title: Peak
        height:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          title: Height
        curvature:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 1.0
          title: Curvature
      required:
      - curve
      - peak
      title: QuadraticScenario
      type: object
    Quantile:
      description: The level at `fraction` of the way from the curve's lower plateau
        to its upper one.
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Upper
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Reason
        fraction:
          title: Fraction
          type: number
      required:
      - fraction
      title: Quantile
      type: object
    Quantity:
      description: |-
        An estimate and its confidence interval. If any is null, `reason` gives the cause.

        The exception is the end that a one-sided analysis omits.
      properties:
        value:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Value
        lower:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Lower
        upper:
          anyOf:
          - type: number
          - type: 'null'
          default: null
          title: Upper
        reason:
          anyOf:
          - type: string
          - type: 'null'
          default: null
          title: Reason
      title: Quantity
      type: object
    Readiness:
      properties:
        database:
          title: Database
          type: boolean
        broker:
          title: Broker
          type: boolean
        workers:
          title: Workers
          type: boolean
        beat:
          title: Beat
          type: boolean
      required:
      - database
      - broker
      - workers
      - beat
      title: Readiness
      type: object
    ReadyMadeStudyRecord:
      properties:
        key:
          title: Key
          type: string
        name:
          title: Name
          type: string
        description:
          title: Description
          type: string
        spec:
          additionalProperties: true
          description: A valid request body for POST /studies.
          title: Spec
          type: object
      required:
      - key
      - name
      - description
      - spec
      title: ReadyMadeStudyRecord
      type: object
    ReadyMadeStudyRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/ReadyMadeStudyRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: ReadyMadeStudyRecordPage
      type: object
    ReasonRequest:
      additionalProperties: false
      properties:
        reason:
          maxLength: 2000
          minLength: 1
          title: Reason
          type: string
      required:
      - reason
      title: ReasonRequest
      type: object
    Role:
      description: Each role includes the permissions of the preceding roles.
      enum:
      - viewer
      - operator
      - investigator
      - admin
      title: Role
      type: string
    SamplePath:
      properties:
        root:
          anyOf:
          - type: number
          - type: 'null'
          title: Root
        levels:
          description: The level at each of the result's `path_steps`; null after
            the run has stopped.
          items:
            anyOf:
            - type: number
            - type: 'null'
          title: Levels
          type: array
      required:
      - root
      - levels
      title: SamplePath
      type: object
    SampleSize:
      properties:
        design:
          title: Design
          type: integer
        scenario:
          title: Scenario
          type: integer
        observations:
          anyOf:
          - type: integer
          - type: 'null'
          description: Null if the precision is not reached within the study's steps.
          title: Observations
        extrapolated:
          anyOf:
          - type: integer
          - type: 'null'
          description: |-
            If the precision is not reached: an extrapolation from the last step, at a rate of 1/√n.
            Always null for a power.
          title: Extrapolated
      required:
      - design
      - scenario
      - observations
      - extrapolated
      title: SampleSize
      type: object
    SampleSizePage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/SampleSize'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: SampleSizePage
      type: object
    ScheduleRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        cron:
          title: Cron
          type: string
        timezone:
          title: Timezone
          type: string
        study:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          title: Study
        forecasts:
          title: Forecasts
          type: boolean
        paused:
          title: Paused
          type: boolean
        next_run_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Next Run At
        last_run_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Last Run At
        skipped:
          description: The number of runs skipped because the previous run was unfinished.
          title: Skipped
          type: integer
        created_by:
          title: Created By
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
      required:
      - id
      - name
      - cron
      - timezone
      - study
      - forecasts
      - paused
      - next_run_at
      - last_run_at
      - skipped
      - created_by
      - created_at
      title: ScheduleRecord
      type: object
    ScheduleRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/ScheduleRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: ScheduleRecordPage
      type: object
    SeedRequest:
      additionalProperties: false
      properties:
        seed:
          anyOf:
          - exclusiveMaximum: 9223372036854775808
            minimum: 0
            type: integer
          - type: 'null'
          default: null
          description: The same study and seed give the same results. Defaults to
            a random seed, which is stored.
          title: Seed
      title: SeedRequest
      type: object
    SigmoidScenario:
      additionalProperties: false
      description: Φ(z) or 1 / (1 + e⁻ᶻ), with z = (x − midpoint) / spread or ln(x
        / midpoint) / spread.
      properties:
        noise_sd:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          - type: 'null'
          default: null
          description: The standard deviation of a continuous response.
          title: Noise Sd
        noise:
          default: normal
          enum:
          - normal
          - skewed
          - heavy
          title: Noise
          type: string
        lapse:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: The probability that a binary response is inverted.
          title: Lapse
        bottom:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: Defaults to the design's guess_rate, or 0.
          title: Bottom
        top:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 1.0
          description: Defaults to 1 minus the design's lapse_rate, or 1.
          title: Top
        direction:
          anyOf:
          - enum:
            - increasing
            - decreasing
            type: string
          - type: 'null'
          default: null
          description: Defaults to the design's direction.
          title: Direction
        curve:
          enum:
          - probit
          - logistic
          title: Curve
          type: string
        scale:
          default: linear
          enum:
          - linear
          - log
          title: Scale
          type: string
        midpoint:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          title: Midpoint
        spread:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          title: Spread
      required:
      - curve
      - midpoint
      - spread
      title: SigmoidScenario
      type: object
    SimulateRequest:
      additionalProperties: false
      properties:
        steps:
          default: 1
          description: Fewer steps are simulated if the trial finishes first.
          maximum: 1000
          minimum: 1
          title: Steps
          type: integer
      title: SimulateRequest
      type: object
    SkipReason:
      enum:
      - title
      - units
      - summary
      - no_observation
      - other_group
      - repeated
      type: string
    SkippedRow:
      properties:
        row:
          title: Row
          type: integer
        reason:
          $ref: '#/components/schemas/SkipReason'
        text:
          title: Text
          type: string
      required:
      - row
      - reason
      - text
      title: SkippedRow
      type: object
    StudyListItem:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
        progress:
          description: From 0 to 1.
          title: Progress
          type: number
        seconds_left:
          anyOf:
          - type: number
          - type: 'null'
          title: Seconds Left
        error:
          description: The reason for a failure; otherwise empty.
          title: Error
          type: string
        seed:
          title: Seed
          type: integer
        engine_version:
          title: Engine Version
          type: integer
        schedule:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          title: Schedule
        scheduled_for:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Scheduled For
        created_by:
          title: Created By
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
      required:
      - id
      - name
      - status
      - progress
      - seconds_left
      - error
      - seed
      - engine_version
      - schedule
      - scheduled_for
      - created_by
      - created_at
      - started_at
      - finished_at
      title: StudyListItem
      type: object
    StudyListItemPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/StudyListItem'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: StudyListItemPage
      type: object
    StudyRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
        progress:
          description: From 0 to 1.
          title: Progress
          type: number
        seconds_left:
          anyOf:
          - type: number
          - type: 'null'
          title: Seconds Left
        error:
          description: The reason for a failure; otherwise empty.
          title: Error
          type: string
        seed:
          title: Seed
          type: integer
        engine_version:
          title: Engine Version
          type: integer
        schedule:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          title: Schedule
        scheduled_for:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Scheduled For
        created_by:
          title: Created By
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        steps:
          title: Steps
          type: integer
        replicates:
          title: Replicates
          type: integer
        batch_size:
          anyOf:
          - type: integer
          - type: 'null'
          title: Batch Size
        accrual_per_day:
          anyOf:
          - type: number
          - type: 'null'
          title: Accrual Per Day
        follow_up_days:
          anyOf:
          - type: number
          - type: 'null'
          title: Follow Up Days
        late_toxicity_fraction:
          anyOf:
          - type: number
          - type: 'null'
          title: Late Toxicity Fraction
        ratio:
          anyOf:
          - type: number
          - type: 'null'
          title: Ratio
        designs:
          items:
            $ref: '#/components/schemas/Design'
          title: Designs
          type: array
        scenarios:
          items:
            discriminator:
              mapping:
                hill: '#/components/schemas/HillScenario'
                linear: '#/components/schemas/LinearScenario'
                logistic: '#/components/schemas/SigmoidScenario'
                probit: '#/components/schemas/SigmoidScenario'
                quadratic: '#/components/schemas/QuadraticScenario'
                table: '#/components/schemas/TableScenario'
              propertyName: curve
            oneOf:
            - $ref: '#/components/schemas/LinearScenario'
            - $ref: '#/components/schemas/SigmoidScenario'
            - $ref: '#/components/schemas/HillScenario'
            - $ref: '#/components/schemas/QuadraticScenario'
            - $ref: '#/components/schemas/TableScenario'
          title: Scenarios
          type: array
        warnings:
          description: '`design_truncated` for each design whose `max_observations`
            exceeds `steps`.'
          items:
            $ref: '#/components/schemas/DesignWarning'
          title: Warnings
          type: array
      required:
      - id
      - name
      - status
      - progress
      - seconds_left
      - error
      - seed
      - engine_version
      - schedule
      - scheduled_for
      - created_by
      - created_at
      - started_at
      - finished_at
      - steps
      - replicates
      - batch_size
      - accrual_per_day
      - follow_up_days
      - late_toxicity_fraction
      - ratio
      - designs
      - scenarios
      - warnings
      title: StudyRecord
      type: object
    StudyWarning:
      properties:
        code:
          title: Code
          type: string
        message:
          title: Message
          type: string
      required:
      - code
      - message
      title: StudyWarning
      type: object
    TableScenario:
      additionalProperties: false
      description: Linear interpolation between the given points, and constant outside
        them.
      properties:
        noise_sd:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          - type: 'null'
          default: null
          description: The standard deviation of a continuous response.
          title: Noise Sd
        noise:
          default: normal
          enum:
          - normal
          - skewed
          - heavy
          title: Noise
          type: string
        lapse:
          anyOf:
          - type: number
          - maxItems: 2
            minItems: 2
            prefixItems:
            - type: number
            - type: number
            type: array
          default: 0.0
          description: The probability that a binary response is inverted.
          title: Lapse
        curve:
          const: table
          title: Curve
          type: string
        levels:
          items:
            maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          maxItems: 1000
          minItems: 2
          title: Levels
          type: array
        means:
          items:
            maximum: 1.0e+100
            minimum: -1.0e+100
            type: number
          maxItems: 1000
          title: Means
          type: array
      required:
      - curve
      - levels
      - means
      title: TableScenario
      type: object
    ThreePlusThree:
      additionalProperties: false
      description: The traditional 3+3 design for dose escalation. It has no options.
      properties:
        name:
          const: three_plus_three
          default: three_plus_three
          title: Name
          type: string
      required:
      - name
      title: ThreePlusThree
      type: object
    TrialExport:
      description: The schema of the JSON export.
      properties:
        trial:
          $ref: '#/components/schemas/TrialRecord'
        design:
          $ref: '#/components/schemas/Design'
        seed:
          title: Seed
          type: integer
        observations:
          items:
            $ref: '#/components/schemas/ObservationRecord'
          title: Observations
          type: array
        corrections:
          items:
            $ref: '#/components/schemas/CorrectionRecord'
          title: Corrections
          type: array
        assignments:
          items:
            $ref: '#/components/schemas/AssignmentRecord'
          title: Assignments
          type: array
        amendments:
          items:
            $ref: '#/components/schemas/AmendmentRecord'
          title: Amendments
          type: array
        audit:
          items:
            $ref: '#/components/schemas/AuditRecord'
          title: Audit
          type: array
      required:
      - trial
      - design
      - seed
      - observations
      - corrections
      - assignments
      - amendments
      - audit
      title: TrialExport
      type: object
    TrialRecord:
      properties:
        status:
          enum:
          - active
          - paused
          - finished
          title: Status
          type: string
        next_step:
          anyOf:
          - type: integer
          - type: 'null'
          title: Next Step
        next_level:
          anyOf:
          - type: number
          - type: 'null'
          description: Also null while the design waits for pending results.
          title: Next Level
        pending:
          description: The number of assigned steps that have no result.
          title: Pending
          type: integer
        stop_reason:
          anyOf:
          - enum:
            - manual
            - max_observations
            - stop_width
            - max_reversals
            - max_steps
            - all_levels_too_toxic
            - mtd_selected
            type: string
          - type: 'null'
          title: Stop Reason
        selected_level:
          anyOf:
          - type: number
          - type: 'null'
          description: With the objective mtd, the dose that is selected if the trial
            ends now.
          title: Selected Level
        by_level:
          anyOf:
          - items:
              $ref: '#/components/schemas/LevelRecord'
            type: array
          - type: 'null'
          description: Null unless the objective is mtd.
          title: By Level
        estimate:
          $ref: '#/components/schemas/EstimateRecord'
        warnings:
          items:
            $ref: '#/components/schemas/WarningRecord'
          title: Warnings
          type: array
        simulated:
          title: Simulated
          type: boolean
        id:
          format: uuid
          title: Id
          type: string
        name:
          title: Name
          type: string
        unit:
          title: Unit
          type: string
        response_name:
          title: Response Name
          type: string
        design:
          $ref: '#/components/schemas/Design'
        scenario:
          anyOf:
          - discriminator:
              mapping:
                hill: '#/components/schemas/HillScenario'
                linear: '#/components/schemas/LinearScenario'
                logistic: '#/components/schemas/SigmoidScenario'
                probit: '#/components/schemas/SigmoidScenario'
                quadratic: '#/components/schemas/QuadraticScenario'
                table: '#/components/schemas/TableScenario'
              propertyName: curve
            oneOf:
            - $ref: '#/components/schemas/LinearScenario'
            - $ref: '#/components/schemas/SigmoidScenario'
            - $ref: '#/components/schemas/HillScenario'
            - $ref: '#/components/schemas/QuadraticScenario'
            - $ref: '#/components/schemas/TableScenario'
          - type: 'null'
          title: Scenario
        parameters:
          anyOf:
          - additionalProperties:
              $ref: '#/components/schemas/CurveParameterRecord'
            type: object
          - type: 'null'
          description: |-
            With the objective curve: `midpoint` and `spread`, and for a continuous response also
            `slope`, `bottom` and `top`. On a log scale, `spread` is in natural logarithms.
          title: Parameters
        observations:
          description: Void steps are not counted.
          title: Observations
          type: integer
        corrections:
          title: Corrections
          type: integer
        locked:
          title: Locked
          type: boolean
        archived:
          title: Archived
          type: boolean
        engine_version:
          description: The algorithm version of the method that advised `next_level`.
          title: Engine Version
          type: integer
        created_at:
          format: date-time
          title: Created At
          type: string
        last_step_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Last Step At
      required:
      - status
      - next_step
      - next_level
      - pending
      - stop_reason
      - selected_level
      - by_level
      - estimate
      - warnings
      - simulated
      - id
      - name
      - unit
      - response_name
      - design
      - scenario
      - parameters
      - observations
      - corrections
      - locked
      - archived
      - engine_version
      - created_at
      - last_step_at
      title: TrialRecord
      type: object
    TrialRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/TrialRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: TrialRecordPage
      type: object
    UnblindRequest:
      additionalProperties: false
      properties:
        reason:
          maxLength: 2000
          minLength: 1
          title: Reason
          type: string
        subject:
          default: ''
          description: |-
            The subject whose arm and level the caller needs. If omitted, the whole group is unblinded
            for everyone, which ends enrollment and cannot be undone. It cannot be null or blank.
          maxLength: 200
          minLength: 1
          title: Subject
          type: string
      required:
      - reason
      title: UnblindRequest
      type: object
    UnblindResponse:
      oneOf:
      - $ref: '#/components/schemas/EnrollmentRecord'
      - $ref: '#/components/schemas/GroupRecord'
    UnblindingRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        holder:
          description: The user or key that may see arms and levels.
          title: Holder
          type: string
        subject:
          anyOf:
          - type: string
          - type: 'null'
          description: The one subject of an emergency unblinding; null for all subjects.
          title: Subject
        reason:
          title: Reason
          type: string
        granted_at:
          format: date-time
          title: Granted At
          type: string
        granted_by:
          title: Granted By
          type: string
        self_granted:
          title: Self Granted
          type: boolean
        revoked_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Revoked At
      required:
      - id
      - holder
      - subject
      - reason
      - granted_at
      - granted_by
      - self_granted
      - revoked_at
      title: UnblindingRecord
      type: object
    UpAndDown:
      additionalProperties: false
      description: The staircase, with a biased coin for targets other than 0.5.
      properties:
        name:
          const: up_and_down
          default: up_and_down
          title: Name
          type: string
        step:
          anyOf:
          - maximum: 1.0e+100
            minimum: 1.0e-100
            type: number
          - type: 'null'
          default: null
          description: The distance between levels. If omitted, the level moves between
            adjacent allowed levels.
          title: Step
        down_after:
          default: 1
          description: The number of responses in a row before the level moves down;
            with a decreasing direction, of non-responses. Above 1, it replaces the
            biased coin, and target must be the rate that the rule converges to.
          maximum: 50
          minimum: 1
          title: Down After
          type: integer
        up_after:
          default: 1
          description: The number of the other outcome in a row before the level moves
            up.
          maximum: 50
          minimum: 1
          title: Up After
          type: integer
      required:
      - name
      title: UpAndDown
      type: object
    UploadResponse:
      properties:
        recorded:
          description: 'The number of results stored: 0 in a preview or a retry.'
          title: Recorded
          type: integer
        observations:
          items:
            $ref: '#/components/schemas/UploadedStep'
          title: Observations
          type: array
        block:
          description: The grid or list that was read.
          title: Block
          type: string
        response_column:
          description: Empty for a grid.
          title: Response Column
          type: string
        ignored_columns:
          description: Their cells are kept in each step's `data`.
          items:
            type: string
          title: Ignored Columns
          type: array
        skipped_rows:
          items:
            $ref: '#/components/schemas/SkippedRow'
          title: Skipped Rows
          type: array
        unused_wells:
          description: Wells with a reading and no step, such as controls.
          items:
            type: string
          title: Unused Wells
          type: array
        trial:
          $ref: '#/components/schemas/TrialRecord'
      required:
      - recorded
      - observations
      - block
      - response_column
      - ignored_columns
      - skipped_rows
      - unused_wells
      - trial
      title: UploadResponse
      type: object
    UploadedStep:
      properties:
        level:
          title: Level
          type: number
        response:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
          title: Response
        void:
          title: Void
          type: boolean
        step:
          title: Step
          type: integer
        well:
          anyOf:
          - type: string
          - type: 'null'
          title: Well
        reason:
          title: Reason
          type: string
        is_new:
          description: False if the step already has this response, or is void, and
            so is left as it is.
          title: Is New
          type: boolean
      required:
      - level
      - response
      - void
      - step
      - well
      - reason
      - is_new
      title: UploadedStep
      type: object
    WarningRecord:
      properties:
        code:
          title: Code
          type: string
        message:
          title: Message
          type: string
      required:
      - code
      - message
      title: WarningRecord
      type: object
    WebhookEvent:
      enum:
      - trial.finished
      - trial.stopped_for_safety
      - trial.warning
      - study.ended
      title: WebhookEvent
      type: string
    WebhookRecord:
      properties:
        id:
          format: uuid
          title: Id
          type: string
        url:
          title: Url
          type: string
        events:
          items:
            $ref: '#/components/schemas/WebhookEvent'
          title: Events
          type: array
        created_by:
          title: Created By
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
      required:
      - id
      - url
      - events
      - created_by
      - created_at
      title: WebhookRecord
      type: object
    WebhookRecordPage:
      properties:
        results:
          items:
            $ref: '#/components/schemas/WebhookRecord'
          title: Results
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
      required:
      - results
      - next
      title: WebhookRecordPage
      type: object
    WellRecord:
      properties:
        well:
          title: Well
          type: string
        step:
          title: Step
          type: integer
        level:
          description: The assigned level.
          title: Level
          type: number
        status:
          enum:
          - pending
          - recorded
          - void
          title: Status
          type: string
        response:
          anyOf:
          - type: number
          - type: 'null'
          description: With corrections applied.
          title: Response
      required:
      - well
      - step
      - level
      - status
      - response
      title: WellRecord
      type: object
  securitySchemes:
    key:
      type: http
      scheme: bearer
