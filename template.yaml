AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: omoide, a chat assistant that never forgets

Parameters:  # A blank default means omoide's own. docs/deploy.md describes each.
  Provider:
    Type: String
    Default: openai
    AllowedValues: [openai, anthropic, gemini, openrouter, azure, ollama, llama.cpp, vllm, bedrock, chatml]
  BaseUrl: {Type: String, Default: "", AllowedPattern: "(https?://\\S+)?"}
  Model: {Type: String, Default: ""}
  Models: {Type: String, Default: ""}
  ReasoningEffort: {Type: String, Default: ""}
  ContextTokens: {Type: String, Default: "", AllowedPattern: "\\d{0,9}"}
  EmbeddingModel: {Type: String, Default: ""}
  EmbeddingUrl: {Type: String, Default: "", AllowedPattern: "(https?://\\S+)?"}
  PromptTokens: {Type: String, Default: "", AllowedPattern: "\\d{0,9}"}
  ConversationTokens: {Type: String, Default: "", AllowedPattern: "\\d{0,9}"}
  Timeout:
    Type: String
    Default: ""
    AllowedPattern: "([1-9]|1\\d|2[0-8])?"
    ConstraintDescription: must be 1 to 28 seconds, because the gateway waits for 29
  DailyLimit: {Type: String, Default: "", AllowedPattern: "\\d{0,9}"}
  Timezone: {Type: String, Default: UTC, MinLength: 1}
  RequireRecord: {Type: String, Default: "false", AllowedValues: ["true", "false"]}
  GithubUrl: {Type: String, Default: "", AllowedPattern: "(https?://\\S+)?"}
  PushOrigin: {Type: String, Default: "", AllowedPattern: "(https?://[^\\s/]+)?"}
  Architecture: {Type: String, Default: arm64, AllowedValues: [arm64, x86_64]}
  RequestsPerSecond: {Type: Number, Default: 50, MinValue: 1}
  Email:
    Type: String
    Default: ""
    AllowedPattern: "(\\S+@\\S+)?"
    Description: Turns on alarms and metrics, which cost money each month
  ExistingTable:
    Type: String
    Default: ""
    Description: Only for a new stack - the table that an earlier stack left, or a restored backup
  ExistingFiles:
    Type: String
    Default: ""
    Description: Only with ExistingTable - the bucket of pictures and documents that the earlier stack left

Conditions:
  OnBedrock: !Equals [!Ref Provider, bedrock]
  Monitored: !Not [!Equals [!Ref Email, ""]]
  NewTable: !Equals [!Ref ExistingTable, ""]
  NewFiles: !Equals [!Ref ExistingFiles, ""]

Globals:
  Function:
    CodeUri: functions/
    Runtime: python3.13
    Architectures: [!Ref Architecture]
    MemorySize: 1024  # CPU comes with memory, and a cold start is CPU
    Timeout: 29
    Layers: [!Ref CoreLayer]
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        OMOIDE_PROVIDER: !Ref Provider
        OPENAI_BASE_URL: !Ref BaseUrl
        OMOIDE_MODEL: !Ref Model
        OMOIDE_MODELS: !Ref Models
        OMOIDE_REASONING_EFFORT: !Ref ReasoningEffort
        OMOIDE_CONTEXT_TOKENS: !Ref ContextTokens
        OMOIDE_EMBEDDING_MODEL: !Ref EmbeddingModel
        OMOIDE_EMBEDDING_URL: !Ref EmbeddingUrl
        OMOIDE_PROMPT_TOKENS: !Ref PromptTokens
        OMOIDE_CONVERSATION_TOKENS: !Ref ConversationTokens
        OMOIDE_TIMEOUT: !Ref Timeout
        OMOIDE_DAILY_LIMIT: !Ref DailyLimit
        OMOIDE_TIMEZONE: !Ref Timezone
        OMOIDE_REQUIRE_RECORD: !Ref RequireRecord
        GITHUB_API_URL: !Ref GithubUrl
        OMOIDE_PUSH_ORIGIN: !Ref PushOrigin
        OMOIDE_PUBLIC_URL: !GetAtt Door.ApiEndpoint
        OMOIDE_TABLE: !If [NewTable, !Ref Table, !Ref ExistingTable]
        OMOIDE_BUCKET: !Ref Snapshots
        OMOIDE_FILES_BUCKET: &files !If [NewFiles, !Ref Files, !Ref ExistingFiles]
        OMOIDE_EVENT_BUS: !Ref Bus
        OMOIDE_EVENT_BUS_ARN: !GetAtt Bus.Arn
        OMOIDE_TIMER_ROLE: !GetAtt TimerRole.Arn
        OMOIDE_PARAMETERS: !Sub /omoide/${AWS::StackName}
        OMOIDE_METRICS: !If [Monitored, "true", "false"]
        POWERTOOLS_METRICS_NAMESPACE: omoide
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        AWS_ENDPOINT_URL: !Ref AWS::NoValue  # `sam local invoke` sets only the variables named here

Resources:
  Api:
    Type: AWS::Serverless::Api
    # checkov:skip=CKV_AWS_73: traces cost money, and hold URLs with searches in them
    # checkov:skip=CKV_AWS_76: it needs a role set for the whole account; the functions log route, status and time
    # checkov:skip=CKV_AWS_120: a cache would keep erased text, and is billed by the hour
    Properties:
      Name: !Ref AWS::StackName
      StageName: v1
      OpenApiVersion: 3.0.1  # without it, SAM adds a second stage, which is not throttled
      EndpointConfiguration: {Type: REGIONAL}
      # No Auth: the functions check omoide's own keys, and with any Auth, SAM garbles the CORS headers.
      # A browser sends no cookie where any origin is allowed, so this admits only pages that hold a key.
      Cors:
        AllowOrigin: "'*'"
        AllowMethods: "'GET, POST, PUT, DELETE'"
        AllowHeaders: "'authorization, content-type, *'"
        MaxAge: "'7200'"
      MethodSettings:
        - HttpMethod: "*"
          ResourcePath: /*
          ThrottlingRateLimit: !Ref RequestsPerSecond
          ThrottlingBurstLimit: 100
      GatewayResponses:  # the defaults cover 429 and 504
        DEFAULT_4XX:
          ResponseParameters: &any-origin {Headers: {Access-Control-Allow-Origin: "'*'"}}
          ResponseTemplates: &speakable
            # The Japanese is escaped, so that CloudFormation handles only ASCII.
            application/json: >-
              {"error": {"code": "$context.error.responseType", "message": $context.error.messageString},
              "speech": "\u4eca\u306f\u7b54\u3048\u3089\u308c\u307e\u305b\u3093\u3002
              I cannot answer right now. Please try again shortly."}
        DEFAULT_5XX: {ResponseParameters: *any-origin, ResponseTemplates: *speakable}
        MISSING_AUTHENTICATION_TOKEN:  # the gateway's name for an unknown route
          StatusCode: 404
          ResponseParameters: *any-origin
          ResponseTemplates:
            application/json: >-
              {"error": {"code": "not_found", "message": "There is no such route."},
              "speech": "URL\u304c\u9055\u3044\u307e\u3059\u3002 The address is wrong."}

  # For MCP with OAuth, whose discovery needs the root of an origin. A REST API has that only with a domain.
  Door:
    Type: AWS::ApiGatewayV2::Api
    Properties: {Name: !Ref AWS::StackName, ProtocolType: HTTP}

  DoorStage:
    Type: AWS::ApiGatewayV2::Stage
    # checkov:skip=CKV_AWS_95: an access log would hold apps' requests; the functions log route, status and time
    Properties:
      ApiId: !Ref Door
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: 100}
      StageVariables:  # a function's environment cannot name the API that names the function
        api: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/v1

  DoorToAsk:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Door
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt Ask.Arn
      PayloadFormatVersion: "2.0"

  DoorMcpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Door, RouteKey: ANY /mcp, Target: !Sub "integrations/${DoorToAsk}"}

  DoorMayInvokeAsk:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Ask
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Door}/*

  DoorToAccount:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Door
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt Account.Arn
      PayloadFormatVersion: "2.0"

  DoorOAuthRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Door, RouteKey: $default, Target: !Sub "integrations/${DoorToAccount}"}

  DoorMayInvokeAccount:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Account
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Door}/*

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}
    Properties:
      LayerName: !Ref AWS::StackName
      ContentUri: layers/core/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64, x86_64]
      RetentionPolicy: Delete

  Ask:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_116: a caller sees a failure, and an event that only wakes it is not worth keeping
    Metadata:
      BuildMethod: makefile
      checkov: &any-function
        skip:
          - {id: CKV_AWS_115, comment: a new account has no concurrency to reserve; the API is throttled}
          - {id: CKV_AWS_117, comment: it calls only public endpoints; a VPC would need a paid NAT gateway}
          - {id: CKV_AWS_173, comment: the environment holds no secret}
    Properties:
      Handler: omoide_functions.ask.handler
      Policies: [!Ref UseMemories, !Ref UseModel]
      Events:
        PostAsk: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /ask}}
        PostAskStop: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /ask/stop}}
        PostExchanges: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /exchanges}}
        PostFilesPieces: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /files/pieces}}
        PostFilesCheck: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /files/check}}
        PostUndo: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /undo}}
        GetConversations: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /conversations}}
        PutConversations: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: /conversations}}
        GetSearch: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /search}}
        GetModels: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /models}}
        GetModelsName: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/models/{name}"}}
        PostMcp: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /mcp}}
        # Only so that the function can answer 405, which is how MCP says that there is no stream and no session.
        GetMcp: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /mcp}}
        DeleteMcp: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: /mcp}}
        Wake: &wake
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {source: [omoide], detail-type: [Wake]}

  Stream:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_116: a caller sees a failure, and an event that only wakes it is not worth keeping
    Metadata: {BuildMethod: makefile, checkov: *any-function}
    Properties:
      Handler: omoide_functions.stream.handler  # for a caller that cannot stream, such as `sam local invoke`
      Environment:
        Variables: {AWS_LAMBDA_EXEC_WRAPPER: /var/task/start-runtime}
      Timeout: 320  # five minutes to answer, and time to store it
      MemorySize: 448  # it is billed for as long as the model writes, which is much of a person's bill
      Policies: [!Ref UseMemories, !Ref UseModel]
      Events:
        PostChatCompletions:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: POST
            Path: /chat/completions
            ResponseTransferMode: RESPONSE_STREAM  # SAM takes the gateway's own word, STREAM, and then buffers
            TimeoutInMillis: 325000
        PostAskStream:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: POST
            Path: /ask/stream
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 325000
        PostWake:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: POST
            Path: /wake
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 325000
        Wake: *wake
        GetFilesId:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: GET
            Path: "/files/{id}"
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 325000
        PostDoctorStream:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: POST
            Path: /doctor/stream
            ResponseTransferMode: RESPONSE_STREAM
            TimeoutInMillis: 325000

  Summarize:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, checkov: *any-function}
    Properties:
      Handler: omoide_functions.summarize.handler
      Timeout: 120
      MemorySize: 512  # it mostly waits, and nobody waits for its cold start
      Policies: [!Ref UseMemories, !Ref UseModel, !Ref DoDueWork]
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt FailedEvents.Arn}
      Events:
        PostSummarize: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /summarize}}
        PostSummarizeImports: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /summarize/imports}}
        PostCompact: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /compact}}
        PostDoctor: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /doctor}}
        TurnsRecorded:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {source: [omoide], detail-type: [TurnsRecorded, AnswerDue, SummaryDue, EmbeddingDue, FilesDue, CompactionDue]}
            DeadLetterConfig: {Arn: !GetAtt FailedEvents.Arn}
        Sweep:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-fold  # SAM's default name would clash between stacks
            ScheduleExpression: rate(5 minutes)
            Input: '{"task": "sweep"}'
        Compact:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-compact
            ScheduleExpression: cron(30 3 * * ? *)
            ScheduleExpressionTimezone: !Ref Timezone
            Input: '{"task": "compact"}'

  MemorySync:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, checkov: *any-function}
    Properties:
      Handler: omoide_functions.memory_sync.handler
      Timeout: 900  # only reading an upload takes over two minutes
      EphemeralStorage: {Size: 4608}  # an upload of 2 GB, and the zips inside it; billed only while it runs
      MemorySize: 512  # it mostly waits, and nobody waits for its cold start
      Policies:
        - !Ref UseMemories
        - !Ref DoDueWork
        - Statement:
            - Effect: Allow
              Action: [s3:PutObject, s3:DeleteObject]
              Resource: !Sub ${Snapshots.Arn}/*
            - Effect: Allow
              Action: [ssm:GetParameter, ssm:PutParameter, ssm:DeleteParameter]
              Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/omoide/${AWS::StackName}/github/*
            - Effect: Allow
              Action: [scheduler:CreateSchedule]
              Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Timers}/*
            - Effect: Allow
              Action: [iam:PassRole]
              Resource: !GetAtt TimerRole.Arn
              Condition: {StringEquals: {iam:PassedToService: scheduler.amazonaws.com}}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt FailedEvents.Arn}
      Events:
        GetMemory: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /memory}}
        GetChanges: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /changes}}
        GetHidden: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /hidden}}
        GetHistory: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /history}}
        PostImport: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /import}}
        GetExport: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /export}}
        GetImports: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /imports}}
        DeleteImportsId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/imports/{id}"}}
        GetUploads: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /uploads}}
        PostUploads: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /uploads}}
        GetUploadsId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/uploads/{id}"}}
        DeleteUploadsId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/uploads/{id}"}}
        PutUploadsPiece: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/uploads/{id}/pieces/{number}"}}
        PostUploadsRead: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/uploads/{id}/read"}}
        PostUploadsImport: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/uploads/{id}/import"}}
        PutFactsId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/facts/{id}"}}
        GetAgenda: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /agenda}}
        GetPush: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /push}}
        PutPush: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: /push}}
        DeletePush: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: /push}}
        PostFacts: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /facts}}
        PutSummary: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: /summary}}
        GetFactsId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/facts/{id}"}}
        PutLinesId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/lines/{id}"}}
        PostGistReplace: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /gist/replace}}
        PostHide: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /hide}}
        PostRestore: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /restore}}
        PostForget: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /forget}}
        PostPersonasCopy: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/personas/{name}/copy"}}
        DeletePersonasName: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/personas/{name}"}}
        DeleteMemory: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: /memory}}
        DeleteUsersName: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/users/{name}"}}
        PutGist: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: /gist}}
        DeleteGist: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: /gist}}
        PostSync: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /sync}}
        MemoryChanged:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {source: [omoide], detail-type: [MemoryChanged, SyncDue, UploadDue, TimerRang, ReminderDue]}
            DeadLetterConfig: {Arn: !GetAtt FailedEvents.Arn}
        Sweep:
          Type: ScheduleV2
          Properties:
            Name: !Sub ${AWS::StackName}-sync
            ScheduleExpression: rate(5 minutes)
            Input: '{"task": "sweep"}'

  Account:
    Type: AWS::Serverless::Function
    # checkov:skip=CKV_AWS_116: it is only called synchronously, so the caller sees a failure
    Metadata: {BuildMethod: makefile, checkov: *any-function}
    Properties:
      Handler: omoide_functions.account.handler
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:UpdateItem]
              Resource: &table !Sub
                - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}
                - &name {Name: !If [NewTable, !Ref Table, !Ref ExistingTable]}
              Condition:  # accounts and usage, but no journal
                ForAllValues:StringLike: {dynamodb:LeadingKeys: [record *]}
      Events:
        GetAccount: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /account}}
        PostUsers: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /users}}
        GetUsers: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /users}}
        GetKeys: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /keys}}
        PostKeys: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /keys}}
        PutKeysId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/keys/{id}"}}
        DeleteKeysId: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/keys/{id}"}}
        GetPersonas: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /personas}}
        PutPersonasName: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/personas/{name}"}}
        GetApproval: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /approval}}
        PostApproval: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /approval}}
        GetUsage: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /usage}}
        GetAppFile: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/app/{file}"}}
        PostQr: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /qr}}
        GetApp: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: /app}}
        PostSignin: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /signin}}
        PostSession: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: /session}}
        DeleteSession: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: /session}}
        # The gateway would take an unknown route's Bearer key for a bad AWS signature, and quote it.
        GetOther: {Type: Api, Properties: {RestApiId: !Ref Api, Method: GET, Path: "/{proxy+}"}}
        PostOther: {Type: Api, Properties: {RestApiId: !Ref Api, Method: POST, Path: "/{proxy+}"}}
        PutOther: {Type: Api, Properties: {RestApiId: !Ref Api, Method: PUT, Path: "/{proxy+}"}}
        DeleteOther: {Type: Api, Properties: {RestApiId: !Ref Api, Method: DELETE, Path: "/{proxy+}"}}

  UseMemories:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem]
            Resource: *table
          - Effect: Allow
            Action: [dynamodb:DeleteItem]
            Resource: *table
            Condition:  # never an entry of a journal
              ForAllValues:StringLike: {dynamodb:LeadingKeys: [record *, lease *]}
          - Effect: Allow
            Action: [s3:GetObject, s3:ListBucket]  # to one who cannot list, a missing snapshot is AccessDenied
            Resource: [!GetAtt Snapshots.Arn, !Sub "${Snapshots.Arn}/*"]
          - Effect: Allow
            Action: [s3:GetObject, s3:ListBucket, s3:PutObject, s3:DeleteObject]
            Resource: &all-files
              - !Sub ["arn:${AWS::Partition}:s3:::${Name}", {Name: *files}]
              - !Sub ["arn:${AWS::Partition}:s3:::${Name}/*", {Name: *files}]
          - Effect: Allow
            Action: [events:PutEvents]
            Resource: !GetAtt Bus.Arn

  DoDueWork:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:Query]
            Resource: !Sub
              - arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/due
              - *name

  UseModel:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ssm:GetParameter]
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/omoide/${AWS::StackName}/model-key
          - !If
            - OnBedrock
            - Effect: Allow
              Action: [bedrock:InvokeModel, bedrock:InvokeModelWithResponseStream]
              Resource:  # any model, since a persona may name one; a profile reaches into other regions
                - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:*inference-profile/*
                - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:project/*
            - !Ref AWS::NoValue

  Table:
    Type: AWS::DynamoDB::Table
    # checkov:skip=CKV_AWS_119: it is encrypted with AWS's key; one's own costs money at rest
    Condition: NewTable
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: due, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema: [{AttributeName: due, KeyType: HASH}, {AttributeName: pk, KeyType: RANGE}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [memory]}

  Snapshots:
    Type: AWS::S3::Bucket
    # checkov:skip=CKV_AWS_21: an old version would keep erased text
    # checkov:skip=CKV_AWS_18: only the functions have access, and the logs would need a second bucket
    Properties:
      BucketEncryption: &encrypted
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: &private
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:  # the sweep deletes an abandoned upload within the hour; this is in case it is off
        Rules: [{Id: uploads, Prefix: upload-, Status: Enabled, ExpirationInDays: 1}]

  SnapshotsPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Snapshots
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Snapshots.Arn, !Sub "${Snapshots.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  Files:
    Type: AWS::S3::Bucket
    # checkov:skip=CKV_AWS_21: an old version would keep an erased file
    # checkov:skip=CKV_AWS_18: only the functions have access, and the logs would need another bucket
    Condition: NewFiles
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption: *encrypted
      PublicAccessBlockConfiguration: *private
      LifecycleConfiguration:  # the night's sweep deletes pieces that no question came for; in case it is off
        Rules: [{Id: sent, Prefix: sent-, Status: Enabled, ExpirationInDays: 1}]

  FilesPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: *files
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: *all-files
            Condition: {Bool: {aws:SecureTransport: "false"}}

  Bus:
    Type: AWS::Events::EventBus
    Properties: {Name: !Ref AWS::StackName}

  Timers:  # a schedule for each time that a reminder is next due, which deletes itself
    Type: AWS::Scheduler::ScheduleGroup
    Properties: {Name: !Ref Bus}

  TimerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: scheduler.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: ring
          PolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: [events:PutEvents], Resource: !GetAtt Bus.Arn}]

  FailedEvents:
    Type: AWS::SQS::Queue
    # checkov:skip=CKV_AWS_27: it is encrypted with SQS's own key, which this check does not count
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  FailedEventsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref FailedEvents]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt FailedEvents.Arn
            Condition:
              ArnLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:rule/${Bus}/*

  Logs:
    Type: AWS::Logs::LogGroup
    # checkov:skip=CKV_AWS_158: it is encrypted with AWS's key, and holds no words, keys or names
    Properties: {RetentionInDays: 30}

  Alarms:
    Type: AWS::SNS::Topic
    # checkov:skip=CKV_AWS_26: it carries only alarms, which cannot publish to a topic under AWS's key
    Condition: Monitored
    Properties:
      Subscription: [{Protocol: email, Endpoint: !Ref Email}]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Monitored
    Properties:
      AlarmDescription: Requests are failing. Run `omoide doctor`.
      Namespace: AWS/ApiGateway
      MetricName: 5XXError
      Dimensions: [{Name: ApiName, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 900
      EvaluationPeriods: 1
      Threshold: 3
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FailedEventsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Monitored
    Properties:
      AlarmDescription: Background work has failed. Run `omoide doctor`, then purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt FailedEvents.QueueName}]
      Statistic: Maximum
      Period: 900
      EvaluationPeriods: 1
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SyncFailuresAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Monitored
    Properties:
      AlarmDescription: A Gist has been failing to sync for three hours. Its owner's `omoide doctor` says why.
      Namespace: omoide
      MetricName: SyncFailures
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 3
      Threshold: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

Outputs:
  Url:
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/v1
  ConnectorUrl:
    Value: !Sub ${Door.ApiEndpoint}/mcp
  AccountFunction:
    Value: !Ref Account
  TableName:
    Value: !If [NewTable, !Ref Table, !Ref ExistingTable]
  BucketName:
    Value: !Ref Snapshots
  FilesBucketName:
    Value: *files
