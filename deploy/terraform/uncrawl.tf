# Uploads what `uncrawl stack --out` wrote, and deploys its template. That command copies this file to module/.

terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 5.0"
    }
  }
}

variable "code_bucket" {
  description = "A bucket in the provider's region, for the zips and the template"
  type        = string
}

variable "name" {
  description = "The stack's name"
  type        = string
  default     = "uncrawl-prod"
}

variable "tags" {
  description = "Tags for the stack, which passes them on to its resources"
  type        = map(string)
  default     = {}
}

locals {
  folder   = "${path.module}/.."
  template = "${local.folder}/template.json"
  prefix   = "${var.name}/"
  zips     = toset(flatten(regexall("CodePrefix}([\\w-]+\\.zip)", file(local.template))))
}

data "aws_s3_bucket" "code" {
  bucket = var.code_bucket
}

resource "aws_s3_object" "zip" {
  for_each = local.zips
  bucket   = var.code_bucket
  key      = "${local.prefix}${each.value}"
  source   = "${local.folder}/${each.value}"

  # An update that fails rolls back to the old zips.
  lifecycle {
    create_before_destroy = true
  }
}

# By URL, as a template can pass the 51,200 bytes that a request may carry.
resource "aws_s3_object" "template" {
  bucket = var.code_bucket
  key    = "${local.prefix}template-${filemd5(local.template)}.json"
  source = local.template
}

resource "aws_cloudformation_stack" "uncrawl" {
  name         = var.name
  template_url = "https://${data.aws_s3_bucket.code.bucket_regional_domain_name}/${aws_s3_object.template.key}"
  capabilities = ["CAPABILITY_IAM"]
  parameters   = { CodeBucket = var.code_bucket, CodePrefix = local.prefix }
  tags         = var.tags
  depends_on   = [aws_s3_object.zip]
}

output "outputs" {
  description = "The stack's outputs, such as AlertTopicArn and StateMachineArn"
  value       = aws_cloudformation_stack.uncrawl.outputs
}
